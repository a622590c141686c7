//! Putting the terminal back after a full-screen program has been ended.

use std::fs::File;
use std::io::{self, Write};

#[cfg(unix)]
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcsetattr};

const DEVICE: &str = if cfg!(windows) { "CONOUT$" } else { "/dev/tty" };

/// Switches off what an interface switches on: the alternate screen (without moving the cursor),
/// keyboard protocols, mouse and focus reports, bracketed paste, colours and the hidden cursor.
const PLAIN_MODES: &str =
    "\x1b[<u\x1b[?1047l\x1b[<u\x1b[>4m\x1b[?1000;1002;1003;1004;1006;2004l\x1b[0m\x1b[?25h";

/// The controlling terminal, as it was before a program changed it.
#[derive(Debug)]
pub(super) struct SavedTerminal {
    device: File,
    /// Windows shells set the console's mode again at each prompt.
    #[cfg(unix)]
    settings: Termios,
}

impl SavedTerminal {
    /// `None` if there is no terminal.
    pub(super) fn save() -> Option<Self> {
        let device = File::options().read(true).write(true).open(DEVICE).ok()?;
        Some(Self {
            #[cfg(unix)]
            settings: tcgetattr(&device).ok()?,
            device,
        })
    }

    pub(super) fn restore(mut self) -> io::Result<()> {
        self.device.write_all(PLAIN_MODES.as_bytes())?;
        #[cfg(unix)]
        tcsetattr(&self.device, OptionalActions::Flush, &self.settings)?;
        Ok(())
    }
}
