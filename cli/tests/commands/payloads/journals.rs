//! Files of several values, or of none, whole and after a crash.

use serde_json::{Value, json};

use super::{Folder, agent, in_utf16, record};

fn lines(numbers: impl IntoIterator<Item = u32>) -> String {
    numbers.into_iter().map(|n| format!("{{\"n\":{n}}}\n")).collect()
}

/// The values that `inspect` shows, and the place of each damaged part.
fn inspected(name: &str, file: impl AsRef<[u8]>, code: i32) -> (Vec<String>, Vec<u64>) {
    let report =
        Folder::new().with(name, file).run(&format!("inspect {name} --json --all")).exits(code).json();
    let each = |list: &str| report[list].as_array().unwrap().iter();
    let place = |part: &Value| part["line"].as_u64().or(part["record"].as_u64()).unwrap();
    (
        each("values").map(|it| it["value"].as_str().unwrap().to_owned()).collect(),
        each("damage").map(place).collect(),
    )
}

fn shown(numbers: &[u32]) -> Vec<String> {
    numbers.iter().map(|n| format!("{{\"n\": {n}i64}}")).collect()
}

#[test]
fn json_values_in_a_row_are_read_however_they_are_laid_out() {
    for file in [
        "{\n  \"n\": 1\n}\n{\n  \"n\": 2\n}\n",
        "{\r\n\t\"n\": 1\r\n}\r\n{\"n\":2}",
        "{\"n\":1}{\"n\":2}",
        "{\"n\":1} {\"n\":2}\n",
        "{\"n\":1}\r{\"n\":2}\r",
        "\x1e{\"n\":1}\n\x1e{\"n\":2}\n",
        "\u{feff}{\"n\":1}\n\u{feff}{\"n\":2}\n",
    ] {
        let [little, big] = in_utf16(&format!("\u{feff}{file}"));
        for file in [file.as_bytes(), &little, &big] {
            assert_eq!(
                Folder::new().feed("convert - --to json", file).exits(0).out,
                lines([1, 2]),
                "{file:?}"
            );
        }
    }
    let scalars = Folder::new().feed("convert - --to json", "1\n\"a\"\n[\n  2\n]\nnull 3\n").exits(0);
    assert_eq!(scalars.out, "1\n\"a\"\n[2]\nnull\n3\n");
}

#[test]
fn a_cbor_sequence_is_read_and_stays_one() {
    let sequence = b"\xa1\x61n\x01\xd8\x1c\x81\xd8\x1d\x00\xd8\x1c\x81\xd8\x1d\x00\x07";
    assert_eq!(inspected("in", sequence, 0).0, ["{\"n\": 1i64}", "&1 [*1]", "&1 [*1]", "7i64"]);
    let folder = Folder::new().with("in", sequence).with("start", sequence);
    folder.run("convert in --to cbor -o in").exits(0);
    assert_eq!(folder.read("in"), sequence);
    folder.run("convert in --to envelope-cbor -o sealed").exits(0);
    folder.run("convert sealed --to cbor -o in").exits(0);
    assert_eq!(folder.read("in"), sequence);
    assert_eq!(folder.feed("convert - --to json", b"\x01\x02\x03").exits(0).out, "1\n2\n3\n");
    // The start of a Kryo string is not taken for one.
    folder.feed("inspect -", b"\x03\x01ab").exits(1).notes("--from cbor");
}

#[test]
fn an_empty_journal_has_no_values_in_any_command() {
    for empty in ["", "\r\n", "\u{feff}"] {
        let folder =
            Folder::new().with("a.jsonl", empty).with("b", lines([1, 2])).with("c", "").with("d.json", empty);
        assert_eq!(folder.run("inspect a.jsonl --json").exits(0).json()["summary"]["documents"], 0);
        folder.run("inspect c --from truecopy").exits(0).says("0 records");
        folder.run("diff a.jsonl a.jsonl").exits(0);
        folder.run("diff a.jsonl b").exits(1).says("line 2 of B, $: added").says("2 differences");
        folder.run("diff b c").exits(1).says("2 differences");
        for to in truecopy_payload::Format::ALL {
            folder.run(&format!("convert a.jsonl --to {to} -o out.bin")).exits(0);
            folder.run(&format!("diff a.jsonl out.bin --from json --from {to} --values-only")).exits(0);
        }
        folder.run("inspect d.json").exits(1).notes("--from");
    }
}

#[test]
fn a_damaged_line_hides_no_other() {
    let damaged: [&[u8]; 8] = [
        b"{\"n\":",
        b"{\"n\":[",
        b"{\"n",
        b"n\":7}",
        b"\0\0\0\0",
        b"{\"n\":\"\xff\"}",
        b"\xa9\xff\x01",
        b"{\"n\":7}]",
    ];
    for (damage, at) in damaged.into_iter().flat_map(|damage| (0..4).map(move |at| (damage, at))) {
        let file = [lines(0..at).as_bytes(), damage, b"\n", lines(at..3).as_bytes()].concat();
        assert_eq!(
            inspected("in", &file, 1),
            (shown(&[0, 1, 2]), vec![u64::from(at) + 1]),
            "{}",
            file.escape_ascii()
        );
    }
    assert_eq!(inspected("in", "{\"n\":1}\n{\"n\0\0\0\0{\"n\":2}\n\0\0", 1), (shown(&[1, 2]), vec![2, 3]));
    assert_eq!(inspected("in", "{\"n\":1}7\0\0{\"n\":2}", 1), (shown(&[1, 2]), vec![1]));
    assert_eq!(
        inspected("in", "{\n  \"n\": 1\n}\n{\n  \"n\": [\n    7\n{\n  \"n\": 2\n}\n", 1),
        (shown(&[1, 2]), vec![4])
    );
    Folder::new()
        .feed("inspect -", "{\"n\":1}\n{\"n\":\n{\"n\":3}\n")
        .exits(1)
        .says("line 3: map")
        .notes("line 2: it is cut off (at byte 13); 6 bytes not read");
}

#[test]
fn damage_in_utf16_is_placed_in_the_file() {
    for file in in_utf16("\u{feff}{\"n\":1}\n{\"n\":x}\n{\"n\":3} 4\n") {
        let run = Folder::new().feed("inspect -", file).exits(1);
        run.says("line 3: map").notes("on line 2,").notes("(at byte 28); 16 bytes not read");
    }
}

#[test]
fn utf16_that_ends_in_half_a_digit_keeps_its_values() {
    let [little, _] = in_utf16("\u{feff}{\"n\":1}2");
    Folder::new().feed("inspect -", &little[..little.len() - 1]).says("line 1: map");
}

#[test]
fn a_broken_document_is_not_shown_as_its_pieces() {
    for file in ["{\n  \"a\": [\n    1\n  ],\n  \"b\" [\n    2\n  ]\n}\n", "[\n{\"n\":1},\n{\"n\":2}\n"] {
        let run = Folder::new().feed("inspect -", file).exits(1);
        assert_eq!((run.out.as_str(), run.err.lines().count()), ("", 1), "{}", run.err);
    }
}

#[test]
fn a_damaged_record_or_cbor_item_hides_no_other() {
    let whole = record(&agent());
    for damage in [&whole[..20], &whole[..whole.len() - 1], &[0; 50], b"junk"] {
        for at in 0..3 {
            let (values, damage) =
                inspected("in", [whole.repeat(at), damage.to_vec(), whole.repeat(2 - at)].concat(), 1);
            assert_eq!((values, damage), (vec![agent().to_string(); 2], vec![at as u64 + 1]));
        }
    }
    for damage in [&b"\xa1\x61n\x1c"[..], b"\xa1\x61n\x19\x01", &[0; 50]] {
        let file = [b"\xa1\x61n\x01", damage, b"\xa1\x61n\x02\xa1\x61n\x03\xa1\x61"].concat();
        assert_eq!(inspected("in", file, 1), (shown(&[1, 2, 3]), vec![2, 5]));
    }
}

#[test]
fn diff_and_convert_pass_over_no_damage_in_silence() {
    let crashed = "{\"n\":1}\n{\"n\n{\"n\":3}\n{\"n\":5}\n";
    let folder = Folder::new().with("sound", lines(1..5)).with("crashed", crashed);
    let report = folder.run("diff sound crashed --json").exits(1).json();
    let kinds = Vec::from_iter(
        report["differences"].as_array().unwrap().iter().map(|it| (&it["kind"], &it["b"]["line"])),
    );
    assert_eq!(kinds, [(&json!("damage"), &json!(2)), (&json!("value"), &json!(4))]);
    folder.run("diff crashed crashed").exits(1).says("1 difference.");
    for to in ["json", "cbor", "kryo"] {
        folder
            .run(&format!("convert crashed --to {to} --lossy -o crashed"))
            .exits(1)
            .notes("line 2")
            .notes("--skip-damaged");
        assert_eq!(folder.read("crashed"), crashed.as_bytes());
    }
    let saved =
        folder.run("convert crashed --to json --skip-damaged").exits(0).notes("left out (1 place): line 2");
    assert_eq!(saved.out, lines([1, 3, 5]));
    let later = "{\"n\":1}\n{\"serde\":\"kryo\",\"version\":2,\"payload\":\"CVQ=\"}\n";
    folder.feed("convert - --to json --skip-damaged", later).exits(1).notes("never left out");
}

#[test]
fn lines_that_were_removed_are_one_difference_each() {
    let bits = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        lines((0..2000).map(|_| random.u32(..2)))
    };
    let shifted = lines([7]) + &bits(1)[..bits(1).len() - 8];
    for (a, b, total) in [
        (lines(0..2000), lines((0..500).chain(800..2000)), 300),
        (lines(0..2000), lines(1500..2000), 1500),
        (lines(1000..2000), lines((0..1000).chain(1001..2001)), 1001),
        (bits(1), shifted, 2),
    ] {
        assert_eq!(
            Folder::new().with("a", a).with("b", b).run("diff a b --json").exits(1).json()["total"],
            total
        );
    }
}

#[test]
fn bench_reads_a_journal_as_one_list() {
    let folder = Folder::new()
        .with("lines.jsonl", lines([1, 2]))
        .with("list.json", "[{\"n\":1},{\"n\":2}]")
        .with("cut", "1\n[\n");
    let report =
        folder.run("bench . --contender truecopy --operation encode --time 0.01 --json").exits(0).json();
    assert_eq!([&report["rows"][0]["dataset"], &report["rows"][1]["dataset"]], ["lines", "list"]);
    assert_eq!(report["rows"][0]["bytes"], report["rows"][1]["bytes"]);
    folder.run("bench cut").exits(1).notes("line 2");
}

#[test]
fn a_damaged_line_hides_no_later_one_however_lines_end_or_begin() {
    for file in ["{\"n\":1}\r{\"n\":\r{\"n\":3}\r{\"n\":4}\r", "{\"n\":1}\n{\"n\":\n {\"n\":3}\n {\"n\":4}\n"]
    {
        assert_eq!(inspected("a.jsonl", file, 1), (shown(&[1, 3, 4]), vec![2]), "{file:?}");
    }
}

#[test]
fn a_torn_cbor_item_takes_in_no_later_ones() {
    let map = |n: u8| vec![0xa2, 0x61, b'n', n, 0x61, b'm', n];
    let file = [map(1), map(2)[..4].to_vec(), map(3), map(4), map(5)].concat();
    let (values, damage) = inspected("a.cborseq", file, 1);
    assert_eq!((values.len(), damage), (4, vec![2]));

    let array = |n: u8| vec![0x82, n, 0x61, b'u'];
    let (values, damage) = inspected("a.cborseq", [array(1), vec![0xff], array(3), array(4)].concat(), 1);
    assert_eq!((values.len(), damage), (3, vec![2]));
}
