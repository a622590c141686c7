//! The defaults of PostgreSQL's client library that differ between systems.

use std::path::Path;

/// The variable that holds the user's login name.
pub const USER_VARIABLE: &str = if cfg!(windows) { "USERNAME" } else { "USER" };
/// The variable that names the folder which the paths below are relative to.
pub const HOME_VARIABLE: &str = if cfg!(windows) { "APPDATA" } else { "HOME" };
/// The file of passwords.
pub const PASSWORD_FILE: &str = if cfg!(windows) { "postgresql/pgpass.conf" } else { ".pgpass" };
/// The file of named services.
pub const SERVICE_FILE: &str =
    if cfg!(windows) { "postgresql/.pg_service.conf" } else { ".pg_service.conf" };
/// The folder of certificates and keys.
pub const TLS_FOLDER: &str = if cfg!(windows) { "postgresql" } else { ".postgresql" };

/// Where distributions put the server's socket, and where PostgreSQL's own build does.
pub const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];

/// The server to connect to if none is named.
pub fn default_host() -> &'static str {
    match SOCKET_FOLDERS {
        _ if cfg!(windows) => "localhost",
        [packaged, _] if Path::new(packaged).is_dir() => packaged,
        [_, upstream] => upstream,
    }
}
