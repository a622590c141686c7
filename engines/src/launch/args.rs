//! Looking at the arguments that the user gave for an engine.

use std::ffi::OsString;

/// Whether one of `names` is given as an option, alone or with `=VALUE`.
pub(crate) fn has_option(args: &[OsString], names: &[&str]) -> bool {
    let options = args.iter().take_while(|arg| *arg != "--").filter_map(|arg| arg.to_str());
    options.filter_map(|option| option.split('=').next()).any(|name| names.contains(&name))
}

/// Whether one of `names` is given as a word of its own, not as the value of one of `valued`.
pub(crate) fn has_subcommand(args: &[OsString], names: &[&str], valued: &[&str]) -> bool {
    let mut args = args.iter().take_while(|arg| *arg != "--");
    while let Some(arg) = args.next() {
        if names.iter().any(|name| arg == name) {
            return true;
        }
        if valued.iter().any(|option| arg == option) {
            args.next();
        }
    }
    false
}
