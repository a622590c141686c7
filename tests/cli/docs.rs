//! The manual's examples are true.
//!
//! A page's `console` blocks run in order in one shell, in a project that holds `samples/` and,
//! for `NAME.md`, a copy of `docs/NAME-example/`. The `noloss` commands of its `sh` blocks are
//! parsed, and not run.

mod expected;
mod page;
mod shell;

use expected::Ids;
use page::Page;
use shell::Shell;

#[test]
fn console_blocks_print_what_they_show() {
    let pages = Page::all();
    assert!(pages.iter().any(|page| !page.steps().is_empty()));
    let faults: Vec<_> = pages.iter().filter_map(first_difference).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn sh_blocks_use_the_real_command_line() {
    let pages = Page::all();
    assert!(pages.iter().any(|page| !page.invocations().is_empty()));
    let faults: Vec<_> = pages.iter().flat_map(misuses).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn a_wrong_example_is_caught_at_its_line() {
    let page = |block: &str| Page::new("page.md", format!("Text\n\n```{block}\n```\n"));
    let right = r#"console
$ noloss append <<END
{"kind":"opened","item":"work","text":"Ship"}
END
{"seq":1,"id":"01ARZ3NDEKTSV4RRFFQ69G5FAV",...}
$ noloss show \
    Q69G5FAV
...
Ship
$ noloss close Q69G5FAW 2> /dev/null
$ echo $?
2"#;
    assert_eq!(first_difference(&page(right)), None);
    let wrong = first_difference(&page(&right.replace("\nShip", "\nSink"))).unwrap();
    assert!(wrong.starts_with("page.md:8:"), "{wrong}");

    let right = "sh\nA=b noloss items --all | wc -l # noloss lists\nnoloss export 2> log";
    assert_eq!(misuses(&page(right)), [""; 0]);
    for wrong in ["A=b noloss items --al", "true && noloss note work", "id=$(noloss itms)"] {
        assert!(misuses(&page(&format!("sh\n{wrong}")))[0].starts_with("page.md:4:"));
    }
}

fn first_difference(page: &Page) -> Option<String> {
    let (mut shell, mut ids) = (Shell::new(page.example_folder().as_deref()), Ids::default());
    page.steps().into_iter().find_map(|step| {
        let printed = shell.run(&ids.substituted(&step.command));
        (!expected::matches(&step.output, &printed, &mut ids)).then(|| {
            let (name, line, shown) = (&page.name, step.line, step.output.join("\n"));
            format!("{name}:{line}: $ {}\n-- shows\n{shown}\n-- prints\n{printed}", step.command)
        })
    })
}

fn misuses(page: &Page) -> Vec<String> {
    let mut shell = Shell::new(None);
    // With no current folder, noloss reads its arguments and then can do nothing.
    let stranded = shell.run("mkdir gone && cd gone && rmdir ../gone && noloss items");
    assert!(stranded.contains("the current folder can't be read"), "{stranded}");
    let misuse = |(line, words): (usize, Vec<String>)| {
        let command = shlex::try_join(words.iter().map(String::as_str)).unwrap();
        let printed = shell.run(&command);
        let refused = printed.contains("For more information, try");
        refused.then(|| format!("{}:{line}: {command}\n{printed}", page.name))
    };
    page.invocations().into_iter().filter_map(misuse).collect()
}
