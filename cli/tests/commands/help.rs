//! What a new user tries first: the version, the help, completions and colour.

use std::process::Command;

use crate::{Run, checkout, command, truecopy};

fn commands() -> Vec<String> {
    let help = truecopy(checkout(), "--help").exits(0).out;
    let rows =
        help.lines().skip_while(|&line| line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = rows.map(|row| row.split_whitespace().next().unwrap().to_owned());
    let names = Vec::from_iter(names.filter(|name| name != "help"));
    assert!(names.len() > 10, "{help}");
    names
}

#[test]
fn it_tells_its_version() {
    assert_eq!(
        truecopy(checkout(), "--version").exits(0).out,
        format!("truecopy {}\n", env!("CARGO_PKG_VERSION"))
    );
}

#[test]
fn each_command_has_an_example_whose_options_exist() {
    for name in
        commands().into_iter().chain(["java", "python", "node", "driver"].map(|name| format!("audit {name}")))
    {
        let help = truecopy(checkout(), &format!("{name} --help")).exits(0).out;
        let (options, examples) =
            help.split_once("\nExample").unwrap_or_else(|| panic!("{name} has no example"));
        assert!(examples.contains(&format!("truecopy {name}")), "{help}");
        for flag in examples.split_whitespace().filter(|word| word.starts_with("--")) {
            assert!(options.contains(flag), "{name} has no {flag}");
        }
    }
}

#[test]
fn completions_offer_every_command_but_the_hidden_ones() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = truecopy(checkout(), &format!("completions {shell}")).exits(0).out;
        assert!(commands().iter().all(|name| script.contains(name)) && !script.contains("worker"), "{shell}");
    }
}

#[cfg(unix)]
#[test]
fn bash_completes_a_defect() {
    let script = r#"eval "$("$0" completions bash)"; COMP_WORDS=(truecopy hunt --defect shared-c); COMP_CWORD=3
        _truecopy truecopy shared-c --defect; echo "${COMPREPLY[@]}""#;
    let run = Run::of(Command::new("bash").args(["-c", script, env!("CARGO_BIN_EXE_truecopy")]));
    assert_eq!(run.exits(0).out, "shared-codec\n");
}

#[test]
fn no_color_wins_over_a_request_for_colour() {
    let is_coloured = |no_color| {
        ["--help", "hunt --no-such-option"].map(|arguments| {
            let run =
                Run::of(command(checkout(), arguments).env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color));
            (run.out + &run.err).contains('\u{1b}')
        })
    };
    assert_eq!([is_coloured(""), is_coloured("1")], [[true; 2], [false; 2]]);
}
