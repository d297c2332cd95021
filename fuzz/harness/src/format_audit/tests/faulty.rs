//! JSON, with one planted fault. All of them share one serializer and one deserializer, which are slow to compile.

use std::cell::{Cell, RefCell};
use std::error::Error;
use std::hint::black_box;
use std::io::{self, BufWriter, ErrorKind, Read, Write};

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

type Attempt<T> = Result<T, Box<dyn Error>>;

macro_rules! faults {
    ($($name:ident)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Numbers { $($name),* }
        $(pub const $name: u8 = Numbers::$name as u8;)*
    };
}

faults! {
    NONE
    SHORT_WRITE UNFLUSHED INTERRUPTED_WRITE SHORT_READ READ_ERROR_ENDS CUT_OFF_MENDED LATE_REMAINDER BAD_OPTION
    DIRTY_BUFFER LEAKED_DEPTH WRAPPED_COUNTER SCRATCH_AT_EXIT SWALLOWED_REFUSAL STUCK_WRITER
    LENDS_OUTSIDE_LISTS SKIPS_NO_BOOL NUMBER_AS_TEXT DIGITS_OVERFLOW EXTRA_ITEM_TAKEN
    QUADRATIC_ESCAPES COUNT_OF_16_BITS
    PANIC_AT_THE_LIMIT
}

pub struct Faulty<const FAULT: u8>;

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static COUNT: Cell<u32> = const { Cell::new(0) };
}

fn write<T: Serialize>(value: &T, fault: u8) -> Attempt<Vec<u8>> {
    let mut bytes = if matches!(fault, DIRTY_BUFFER | SCRATCH_AT_EXIT | STUCK_WRITER) {
        BUFFER.take()
    } else {
        Vec::new()
    };
    if let Err(error) = serde_json::to_writer(&mut bytes, value) {
        match fault {
            DIRTY_BUFFER => BUFFER.set(bytes),
            SWALLOWED_REFUSAL => return Ok(bytes),
            _ => {}
        }
        return Err(error.into());
    }
    match fault {
        WRAPPED_COUNTER if COUNT.replace(COUNT.get() + 1) == 1 << 16 => bytes.clear(),
        COUNT_OF_16_BITS if bytes.iter().filter(|&&byte| byte == b',').count() >= u16::MAX.into() => {
            bytes = br#"{"a":[]}"#.to_vec()
        }
        PANIC_AT_THE_LIMIT if bytes.len() > 1000 => return Err("the frame is full".into()),
        PANIC_AT_THE_LIMIT => assert!(bytes.len() < 1000, "there is no room for the end of the frame"),
        _ => {}
    }
    Ok(bytes)
}

fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Attempt<T> {
    Ok(serde_json::from_slice(bytes)?)
}

fn read<T: DeserializeOwned>(bytes: &[u8], fault: u8) -> Attempt<T> {
    let with = |old: &str, new: &str| parse(String::from_utf8_lossy(bytes).replace(old, new).as_bytes());
    let holds = |part: &str| String::from_utf8_lossy(bytes).contains(part);
    match fault {
        LEAKED_DEPTH if COUNT.get() >= 128 => Err("it is nested too deep".into()),
        LEAKED_DEPTH => parse(bytes).inspect_err(|_| COUNT.set(COUNT.get() + 1)),
        // With its letter escaped, text has to be copied.
        LENDS_OUTSIDE_LISTS => with(r#"["a""#, r#"["\u0061""#),
        SKIPS_NO_BOOL if holds(r#""b":false}"#) && with("false", "[[{}]]").is_ok() => {
            Err("it cannot skip that".into())
        }
        NUMBER_AS_TEXT => parse(bytes).or_else(|_| with(":0}", r#":""}"#)),
        DIGITS_OVERFLOW => with(".50000000000000000000", ".7"),
        EXTRA_ITEM_TAKEN => parse(bytes).or_else(|_| with(",4],1]", "],4]")),
        QUADRATIC_ESCAPES => {
            let escapes = bytes.iter().enumerate().filter(|(_, byte)| **byte == b'\\');
            escapes.for_each(|(at, _)| _ = black_box(str::from_utf8(&bytes[at..]).is_ok()));
            parse(bytes)
        }
        _ => parse(bytes),
    }
}

fn send(bytes: &[u8], out: &mut dyn Write, fault: u8) -> io::Result<()> {
    match fault {
        SHORT_WRITE => out.write(bytes).map(drop),
        UNFLUSHED => BufWriter::new(out).write_all(bytes),
        INTERRUPTED_WRITE => bytes.iter().try_for_each(|&byte| match out.write(&[byte])? {
            0 => Err(ErrorKind::WriteZero.into()),
            _ => Ok(()),
        }),
        STUCK_WRITER => out.write_all(bytes).inspect_err(|_| BUFFER.set(bytes.to_vec())),
        _ => out.write_all(bytes),
    }
}

fn receive(input: &mut dyn Read, fault: u8) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match fault {
        SHORT_READ => {
            bytes.resize(1 << 17, 0);
            let len = input.read(&mut bytes)?;
            bytes.truncate(len);
        }
        READ_ERROR_ENDS => drop(input.read_to_end(&mut bytes)),
        _ => drop(input.read_to_end(&mut bytes)?),
    }
    if fault == CUT_OFF_MENDED
        && bytes.starts_with(b"\"")
        && serde_json::from_slice::<IgnoredAny>(&bytes).is_err()
    {
        bytes.push(b'"');
    }
    Ok(bytes)
}

impl<const FAULT: u8> truecopy_harness::SerdeFormat for Faulty<FAULT> {
    const OPTIONS: &[&str] = &["spaced"];

    fn encode<T: Serialize>(value: &T) -> Attempt<Vec<u8>> {
        write(value, FAULT)
    }

    fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Attempt<T> {
        read(bytes, FAULT)
    }

    fn encode_with<T: Serialize>(value: &T, _: &str) -> Attempt<Vec<u8>> {
        let text = String::from_utf8(write(value, FAULT)?)?;
        Ok(if FAULT == BAD_OPTION { text.replace(',', ", ") } else { format!(" {text}\n") }.into_bytes())
    }

    fn encode_to<T: Serialize>(value: &T, out: &mut dyn Write) -> Option<Attempt<()>> {
        Some(write(value, FAULT).and_then(|bytes| Ok(send(&bytes, out, FAULT)?)))
    }

    fn decode_from<T: DeserializeOwned>(input: &mut dyn Read) -> Option<Attempt<T>> {
        Some(receive(input, FAULT).map_err(Into::into).and_then(|bytes| read(&bytes, FAULT)))
    }

    fn decode_prefix<T: DeserializeOwned>(bytes: &[u8]) -> Option<Attempt<(T, usize)>> {
        let mut values = serde_json::Deserializer::from_slice(bytes).into_iter::<IgnoredAny>();
        let len = values.next().map_or(0, |_| values.byte_offset());
        Some(read(&bytes[..len], FAULT).map(|value| (value, len + usize::from(FAULT == LATE_REMAINDER))))
    }
}
