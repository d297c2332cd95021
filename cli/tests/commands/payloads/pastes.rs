//! Bytes that are pasted as text.

use truecopy_payload::Pasted;

use super::Folder;

/// The bytes, and whether a doubt was stated.
#[track_caller]
fn read(text: &str) -> (Vec<u8>, bool) {
    let decoded = Pasted::Hex.decode(text.as_bytes()).unwrap_or_else(|refusal| panic!("{text}: {refusal}"));
    (decoded.bytes, decoded.doubt.is_some())
}

#[test]
fn a_java_array_is_decimal_and_the_other_reading_is_named() {
    let folder = Folder::new();
    folder.run("inspect --hex [2, 20] --from kryo").exits(0).says("i32 10\n").notes("if they are hex");
    folder.run("inspect --hex b'\\x03\\x01a.b\\xe3' --from kryo").exits(0).says("text \"a.bc\"");
}

#[test]
fn each_language_is_read_as_it_prints_bytes() {
    for text in [
        "[2, 20, -4]",
        "[2, 20, 252]",
        "vec![\n    2u8,\n    20,\n    252,\n];",
        "[2 20 252]",
        "2,20,-4",
        "2\r\n20\r\n252\r\n",
        "byte[3] { 2, 20, -4 }",
        "new byte[]{2, 20, (byte) 0xFC};",
        "Uint8Array(3) [ 2, 20, 252 ]",
        r#"{"type":"Buffer","data":[2,20,252]}"#,
        "<<2,20,252>>",
        "[2, 14, fc]",
        "[02, 14, FC]",
        "['0x2', '0x14', '0xfc']",
        "unsigned char x[] = {\n  0x02, 0x14, 0xfc\n};\nunsigned int x_len = 3;",
        "<Buffer 02 14 fc>",
        "02-14-FC",
        "02:14:fc",
        "2 14 fffffffc",
        "0x0214FC",
        "h'0214fc'",
        "%02%14%FC",
        r"\x0214fc",
        r"\x02 \x14 \xfc",
        r"b'\x02\x14\xfc'",
        "(b'\\x02\\x14'\n b'\\xfc')",
        r#"bytearray(b"\x02\x14\xfc")"#,
        r#""\002\024\374""#,
        "00000000  02 14 fc  |...|\n00000003",
        "0000   02 14 fc   ...",
        "0x0000:  0214 fc  ...",
        "0x7ffd1000 <buf>:\t0x02\t0x14\t0xfc",
        "0000000 02 14 fc\n0000003\n",
        "+--------+--+\n|00000000| 02 14 fc      |...      |\n+--------+--+",
    ] {
        assert_eq!(read(text), (vec![2, 20, 252], false), "{text}");
    }
    assert_eq!(read(r"b'\tT ab\'\\\n'"), (b"\tT ab'\\\n".to_vec(), false));
    assert_eq!(read("b'cafe'"), (b"cafe".to_vec(), false));
    assert_eq!(read("12 34"), (vec![0x12, 0x34], true), "it may be decimal");
    assert_eq!(read("00000005 68 65"), (vec![0, 0, 0, 5, 0x68, 0x65], false));
    assert_eq!(read("0000  61 62   ab"), (b"ab".to_vec(), false));
    assert_eq!(Pasted::Base64.decode(b"b'CVQ='").unwrap().bytes, [9, 84]);
}

#[test]
fn a_star_in_a_dump_stands_for_the_lines_up_to_the_next_offset() {
    let (line, bytes) = ("61 ".repeat(16), [vec![b'a'; 64], vec![1]].concat());
    let characters = "a".repeat(16);
    for text in [
        format!("00000000  {line} |{characters}|\n*\n00000040  01  |.|\n00000041\n"),
        format!("00000000: {} {characters}\n*\n00000040: 01  .\n", "6161 ".repeat(8)),
        format!("0000000 {line}\n0000020 {line}\n*\n0000100 01\n0000101\n"),
        format!("0000000 {}\n*\n0000040 0001\n0000041\n", "6161 ".repeat(8)),
    ] {
        assert_eq!(read(&text).0, bytes, "{text}");
    }
}

#[test]
fn a_spelling_with_two_meanings_is_doubted_or_refused() {
    assert_eq!(read("[12, 34]"), (vec![12, 34], true));
    assert_eq!(read(r"b\x02\x14"), (vec![2, 20], true));
    assert_eq!(read(r#"b"\01""#), (b"\x001".to_vec(), true));
    assert_eq!(read("0000000 1402 00fc\n0000003"), (vec![2, 20, 252], true));
    for (text, words) in [
        ("2, 20", "decimal or hex"),
        ("2 20", "decimal or hex"),
        ("[2, 300]", "300 is not a byte"),
        ("[2, 20", "brackets"),
        ("[2, 20] [3]", "outside its brackets"),
        ("[2, 20, ...]", "'.'"),
        ("0x0214, 0xfc00", "either order"),
        ("00000000: 00001402  ....", "either order"),
        (r"b'\\x02'", "doubled"),
        (r"b'\x02", "last quote"),
        ("00000000: 0214  ..\n00000020: 0214  ..", "line 2"),
        ("00000000: 0214  ..\n*", "ends in a *"),
        ("00000000: 0214  ..\n*\nfffffffe: 0214  ..", "limit"),
    ] {
        let refusal = Pasted::Hex.decode(text.as_bytes()).unwrap_err().to_string();
        assert!(refusal.contains(words), "{text}: {refusal}");
    }
    assert!(Pasted::Base64.decode(b"bCVQ=").is_err());
}

#[test]
fn what_only_looks_like_bytes_is_named() {
    assert_eq!(read("10 20 30"), (vec![0x10, 0x20, 0x30], true));
    assert!(Pasted::Hex.decode(b"[B@1b6d3586").unwrap_err().to_string().contains("Arrays.toString"));
}
