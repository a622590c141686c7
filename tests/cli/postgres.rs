//! What is particular to `--db postgres://…`. `.ci/run` runs the ignored ones.

#[path = "../../ledger/tests/ledger/server.rs"]
#[allow(dead_code, reason = "the ledger's tests use the rest")]
mod server;

use std::fs;

use serde_json::json;
use server::Server;

use crate::sandbox::{Database, Ran, Sandbox, column};

const PASSWORD: &str = "tr0ub4dor";

#[track_caller]
fn discreet(ran: Ran) -> Ran {
    assert!(!ran.stdout.contains(PASSWORD) && !ran.stderr.contains(PASSWORD), "{ran:?}");
    ran
}

#[test]
fn a_url_that_is_misplaced_or_misspelt_is_not_echoed_with_its_password() {
    let sandbox = Sandbox::sqlite();
    sandbox.run(&["note", "work", "Ship"]).ok();
    let url = format!("postgres://ada:{PASSWORD}@localhost/team?sslmode=nonsense");
    let [flag, other, slash] =
        [format!("--bd={url}"), url.replace("postgres", "mysql"), url.replace("//", "/")];
    for args in [
        &["items", "--db", &url][..],
        &["items", "--db", &other],
        &["note", "work", "Ship", "--db", &slash],
        &["note", "work", "Ship", "--db", &format!("user=ada password={PASSWORD}")],
        &["copy", "--to", &url],
        &["copy", &url],
        &["items", &flag],
        &["unpack", &url],
        &[&url],
    ] {
        discreet(sandbox.run(args)).refused(&[]);
        discreet(sandbox.run(&[args, &["--json"]].concat())).refused(&[]);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn checkouts_share_threads_only_when_their_settings_name_one_project() {
    let database = Database::postgres();
    let db = database.url().unwrap();
    let [ours, colleagues, strangers] = [(); 3].map(|()| Sandbox::sqlite());
    for sandbox in [&ours, &colleagues] {
        sandbox.write("noloss.toml", "project = 'shop'");
    }
    ours.run(&["--db", db, "note", "work", "Ship"]).ok();
    assert_eq!(column(&colleagues.json(&["--db", db, "items"]), "text"), ["Ship"]);
    assert_eq!(strangers.json(&["--db", db, "items"]), json!([]));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_is_reached_over_verified_tls_and_its_password_is_in_no_output() {
    let server = Server::new();
    server.certify();
    server.configure("ssl = on");
    server.start();
    Database::on(&server.url())
        .execute(&format!("ALTER ROLE noloss PASSWORD '{PASSWORD}'"))
        .unwrap();
    let rules = "hostssl all all all scram-sha-256";
    fs::write(server.folder().join("data/pg_hba.conf"), rules).unwrap();
    server.crash_and_recover();
    let url = |login: &str, authority: &str| {
        let address = server.url().replace("@127.0.0.1", &format!("{login}@localhost"));
        format!("{address}?sslrootcert={}/{authority}.pem", server.folder().display())
    };

    let (mut sandbox, login) = (Sandbox::sqlite(), format!(":{PASSWORD}"));
    sandbox.run(&["note", "work", "Ship"]).ok();
    discreet(sandbox.run(&["copy", "--to", &url(&login, "ours")])).ok();
    discreet(sandbox.run(&["items", "--db", &url(&login, "other")])).refused(&["TLS"]);
    let wrong = url(&format!("{login}x"), "ours");
    discreet(sandbox.run(&["items", "--db", &wrong])).refused(&["refused the login"]);

    sandbox.env.push(("NOLOSS_DB".into(), url(&login, "ours")));
    let (handoff, seed) = sandbox.handoff(&["--out", "bundle"]);
    let envelope = sandbox.read("bundle/envelope.json");
    assert!(seed.contains("Ship") && !format!("{handoff}{seed}{envelope}").contains(PASSWORD));
    for command in ["--help", "handoffs", "check", "threads", "export", "audit", "doctor"] {
        discreet(sandbox.run(&[command]));
        discreet(sandbox.run(&[command, "--json"]));
    }
    // As a seed's commands name it, for its author and for a colleague.
    for named in [url("", "ours"), url("-colleague", "ours")] {
        assert!(sandbox.run(&["items", "--db", &named]).ok().contains("Ship"));
    }
    sandbox.env.retain(|(name, _)| name != "NOLOSS_DB");
    sandbox.env.push(("PGPASSWORD".into(), PASSWORD.into()));
    assert!(sandbox.run(&["items", "--db", &url("", "ours")]).ok().contains("Ship"));
}
