//! What is particular to a ledger on a server. `.ci/run` runs these with `--ignored`.

use std::collections::HashMap;
use std::os::unix::fs::PermissionsExt;

use noloss_ledger::{Ledger, Mark, Unwanted};
use serde_json::json;

use crate::database::Database;
use crate::server::Server;
use crate::support::*;

/// An environment with one variable.
fn only(name: &'static str, value: &str) -> impl Fn(&str) -> Option<String> {
    move |asked| (asked == name).then(|| value.to_owned())
}

#[test]
#[ignore = "needs PostgreSQL"]
fn projects_share_a_database_and_nothing_else() {
    let database = Database::postgres();
    let [ours, theirs] = ["a", "b"]
        .map(|project| Ledger::connect(database.url().unwrap(), |_| None, project).unwrap());
    let mut writer = ours.write("main").unwrap();
    let item = writer.append(work("ours").keyed("k")).unwrap().id;
    writer.mark(Mark::of(&["entry"]), 0).unwrap();
    writer.save_conversation(&conversation("s1"), &json!({})).unwrap();
    writer.commit().unwrap();
    let handoff = hand_off(&ours, "main", "ours");

    assert_eq!(theirs.threads().unwrap(), []);
    assert_eq!(theirs.conversations().unwrap(), []);
    assert_eq!(theirs.conversation("claude", "s1").unwrap(), None);
    assert!(theirs.threads_marked(Mark::of(&["entry"])).unwrap().is_empty());
    assert_eq!(theirs.gate_events_about(&handoff.to_string()).unwrap(), []);
    append(&theirs, "main", work("theirs").keyed("k"));
    refusal(theirs.resolve_event(&theirs.thread("main").unwrap(), &item.to_string()));
    assert_eq!([texts(&ours, "main"), texts(&theirs, "main")], [["ours"], ["theirs"]]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_erasure_waits_for_its_projects_writers_and_touches_no_other_project() {
    let database = Database::postgres();
    let impatient = format!("{}%20-clock_timeout%3D200", database.url().unwrap());
    let [ours, theirs] =
        ["project", "other"].map(|project| Ledger::connect(&impatient, |_| None, project).unwrap());
    let unwanted = Unwanted::new("swordfish").unwrap();
    let holder = database.open();
    let mut held = holder.write("not-yet-visible").unwrap();
    held.append(said("swordfish")).unwrap();
    refusal(ours.erase_text(&unwanted, USER));
    held.commit().unwrap();

    append(&theirs, "main", said("swordfish"));
    assert_eq!(ours.erase_text(&unwanted, USER).unwrap().threads.len(), 1);
    append(&theirs, "main", said("swordfish"));
    assert_eq!(texts(&theirs, "main"), ["swordfish"; 2]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_writer_waits_only_for_its_own_thread() {
    let database = Database::postgres();
    let holder = database.open();
    let impatient = format!("{}%20-clock_timeout%3D200", database.url().unwrap());
    let [same, other] =
        ["project", "other"].map(|project| Ledger::connect(&impatient, |_| None, project).unwrap());
    let mut held = holder.write("main").unwrap();
    held.append(work(long("held")).keyed("k")).unwrap();

    append(&same, "beside", work(long("held")).keyed("k"));
    append(&other, "main", said("another project"));
    let error = refusal(try_append(&same, "main", said("behind")));
    assert!(error.to_string().contains("held by another process"), "{error}");
    held.commit().unwrap();
    append(&same, "main", said("behind"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_commit_after_a_failed_statement_is_not_acknowledged() {
    let database = Database::postgres();
    let ledger = database.open();
    database.execute("DROP TABLE conversations").unwrap();
    let transaction = ledger.transaction().unwrap();
    append(&ledger, "main", said("one"));
    refusal(ledger.conversations());
    refusal(transaction.commit());
    assert_eq!(ledger.threads().unwrap(), []);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_password_is_used_and_never_shown() {
    let server = Server::new();
    server.start();
    Database::on(&server.url()).execute("ALTER ROLE noloss PASSWORD 'r1ght@pass'").unwrap();
    let rules = "host all all 127.0.0.1/32 scram-sha-256";
    std::fs::write(server.folder().join("data/pg_hba.conf"), rules).unwrap();
    server.crash_and_recover();

    let with = |password| server.url().replace('@', &format!(":{password}@"));
    let ledger =
        Ledger::connect(&with("r1ght%40pass"), only("PGPASSWORD", "ignored"), "a").unwrap();
    assert_eq!(ledger.place(), server.url().replace("noloss@", ""));
    Ledger::connect(&server.url(), only("PGPASSWORD", "r1ght@pass"), "a").unwrap();

    let (home, port) = (server.folder().to_str().unwrap(), server.port.to_string());
    let variables = HashMap::from([
        ("HOME", home),
        ("PGHOST", "127.0.0.1"),
        ("PGPORT", &port),
        ("PGUSER", "noloss"),
        ("PGDATABASE", "postgres"),
    ]);
    let connect =
        || Ledger::connect("postgres://", |name| Some((*variables.get(name)?).into()), "a");
    let file = server.folder().join(".pgpass");
    std::fs::write(&file, format!("127.0.0.1:{port}:*:noloss:r1ght@pass\n")).unwrap();
    let set_mode = |mode| std::fs::set_permissions(&file, PermissionsExt::from_mode(mode)).unwrap();
    set_mode(0o600);
    assert_eq!(connect().unwrap().place(), ledger.place());
    set_mode(0o644);
    assert!(refusal(connect()).to_string().contains("mode is 600"));

    for (url, cause) in [
        (with("wr0ng"), "refused the login"),
        (server.url(), "refused the login"),
        (with("r1ght%40pass") + "_none", "does not exist"),
        (with("r1ght@pass"), "%40"),
    ] {
        let shown = format!("{0} {0:?}", refusal(Ledger::connect(&url, |_| None, "a")));
        assert!(shown.contains(cause), "{shown}");
        assert!(!shown.contains("r1ght") && !shown.contains("wr0ng"), "{shown}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn tls_is_verified_against_the_authority_and_the_host_name() {
    let server = Server::new();
    let connect =
        |url: &str, query: &str| Ledger::connect(&format!("{url}?{query}"), |_| None, "a");
    server.certify();
    let trusting = |name| format!("sslrootcert={}/{name}.pem", server.folder().display());
    let by_name = server.url().replace("127.0.0.1", "localhost");
    let refused = |url: &str, query: &str, cause: &str| {
        let message = refusal(connect(url, query)).to_string();
        assert!(message.contains("over TLS") && message.contains(cause), "{query}: {message}");
    };

    server.start();
    refused(&by_name, &trusting("ours"), "does not support TLS");

    server.configure("ssl = on");
    std::fs::write(server.folder().join("data/pg_hba.conf"), "hostssl all all all trust").unwrap();
    server.crash_and_recover();
    append(&connect(&by_name, &trusting("ours")).unwrap(), "main", said("over TLS"));
    refused(&by_name, &trusting("other"), "UnknownIssuer");
    refused(&by_name, &trusting("missing"), "missing.pem");
    refused(&by_name, "sslmode=require", "");
    refused(&server.url(), &trusting("ours"), "not valid for name");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_self_signed_certificate_is_trusted_where_it_is_named_and_only_for_its_host() {
    let server = Server::new();
    let self_sign = |name: &str, days: u32| {
        server.run(&format!(
            "openssl req -new -x509 -days {days} -nodes -text -subj /CN=localhost
             -out {name}.crt -keyout {name}.key"
        ));
        format!("{}/{name}.crt", server.folder().display())
    };
    let (own, other) = (self_sign("data/server", 2), self_sign("other", 3));
    server.configure("ssl = on");
    std::fs::write(server.folder().join("data/pg_hba.conf"), "hostssl all all all trust").unwrap();
    server.start();

    let by_name = server.url().replace("127.0.0.1", "localhost");
    let connect = |url: &str, root: &str| {
        Ledger::connect(&format!("{url}?sslrootcert={root}"), |_| None, "a")
    };
    append(&connect(&by_name, &own).unwrap(), "main", said("over TLS"));
    Ledger::connect(&by_name, only("PGSSLROOTCERT", &own), "a").unwrap();
    for (refused, cause) in [
        (connect(&by_name, &other), "invalid peer certificate"),
        (connect(&server.url(), &own), "not valid for name"),
        (Ledger::connect(&by_name, |_| None, "a"), "over TLS"),
    ] {
        let message = refusal(refused).to_string();
        assert!(message.contains(cause) && message.contains("sslrootcert"), "{message}");
    }

    // The same certificate, signed again so that it ended yesterday.
    server
        .run("openssl x509 -in data/server.crt -key data/server.key -days -1 -out data/server.crt");
    server.crash_and_recover();
    assert!(refusal(connect(&by_name, &own)).to_string().contains("Expired"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_client_certificate_logs_in() {
    let server = Server::new();
    server.certify();
    server.run(
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=noloss -CA ours.pem -CAkey ours.key
         -keyout client.key -out client.crt",
    );
    let folder = server.folder().display();
    server.configure(&format!("ssl = on\nssl_ca_file = '{folder}/ours.pem'"));
    std::fs::write(server.folder().join("data/pg_hba.conf"), "hostssl all all all cert").unwrap();
    server.start();
    let url =
        format!("{}?sslrootcert={folder}/ours.pem", server.url()).replace("127.0.0.1", "localhost");
    assert!(
        refusal(Ledger::connect(&url, |_| None, "a")).to_string().contains("refused the login")
    );
    let url = format!("{url}&sslcert={folder}/client.crt&sslkey={folder}/client.key");
    append(&Ledger::connect(&url, |_| None, "a").unwrap(), "main", said("by certificate"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_crash_keeps_what_was_acknowledged_and_no_more() {
    let server = Server::new();
    server.configure("synchronous_commit = off\nwal_writer_delay = 10s");
    server.start();
    let database = Database::on(&server.url());
    let ledger = database.open();
    append(&ledger, "main", said("acknowledged"));
    let mut writer = ledger.write("main").unwrap();
    writer.append(said("cut short").keyed("k")).unwrap();
    server.crash_and_recover();
    assert!(refusal(writer.commit()).to_string().contains("went away"));

    let ledger = database.open();
    assert_eq!(texts(&ledger, "main"), ["acknowledged"]);
    assert_sound(&ledger);
}
