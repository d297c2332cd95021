//! A format's other functions, which must agree with its plain round trip.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::failure::{Failure, call, offered};
use super::model::Sample;
use super::reread::Reread;
use super::trial::Trials;
use super::{Feature, Harm};
use crate::streams::{Breakage, Flaky, Splits};
use crate::{Finding, FindingKind, Oracle, Source};

/// A stream is broken at so many of its first places and of its last, where a buffer is flushed.
const FIRST_BREAKS: usize = 24;
const LAST_BREAKS: usize = 8;

/// Another way for a sample that has survived a round trip to go through the format.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Route {
    Option(String),
    Writer(Trouble),
    Reader(Trouble),
    /// It is read from the front of its encoding, alone and then with another after it.
    Remainder,
    /// It lies in a field that the reader does not know.
    Ignored,
}

/// What a stream does that `Read` and `Write` allow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Trouble {
    None,
    /// It moves at most so many bytes in a call.
    Short(u8),
    /// Every other call is interrupted.
    Interrupted,
    Fails,
    FailsOnce,
    /// A reader reaches its end, or a writer takes no more.
    Ends,
}

/// A route that failed, and the place at which its stream broke, or how many copies followed.
pub(super) struct Taken {
    pub route: Route,
    pub at: usize,
}

impl Trouble {
    /// What must change nothing.
    pub const HARMLESS: [Self; 4] = [Self::Short(1), Self::Interrupted, Self::Short(3), Self::Short(7)];
    pub const BREAKING: [Self; 3] = [Self::Fails, Self::FailsOnce, Self::Ends];

    pub fn breaks(self) -> bool {
        Self::BREAKING.contains(&self)
    }

    fn splits(self) -> Splits {
        Splits(match self {
            Self::Short(most) => vec![most.max(1)],
            Self::Interrupted => vec![0, u8::MAX],
            _ => Vec::new(),
        })
    }

    fn stream<T>(self, inner: T, splits: &Splits, at: usize) -> Flaky<'_, T> {
        let stream = Flaky::new(inner).split(splits).splitting_throughout();
        match self {
            Self::Fails => stream.breaking_after(at, Breakage::Fails),
            Self::FailsOnce => stream.breaking_after(at, Breakage::Fails).recovering(),
            Self::Ends => stream.breaking_after(at, Breakage::Ends),
            _ => stream,
        }
    }
}

impl Route {
    /// Each that every sample is worth taking, and then these troubles.
    pub fn usual(options: &[&str], troubles: &[Trouble]) -> Vec<Self> {
        let streams = [Trouble::None]
            .iter()
            .chain(troubles)
            .flat_map(|&trouble| [Self::Writer(trouble), Self::Reader(trouble)]);
        options
            .iter()
            .map(|&option| Self::Option(option.to_owned()))
            .chain(streams)
            .chain([Self::Remainder])
            .collect()
    }

    pub fn generate(options: &[&str], source: &mut Source<'_>) -> Vec<Self> {
        let mut routes = match source.below(16) {
            ..12 => return Vec::new(),
            12 => return vec![Self::Ignored],
            13 => Self::usual(options, &[source.pick(&Trouble::BREAKING)]),
            _ => Self::usual(options, &[source.pick(&Trouble::HARMLESS)]),
        };
        // The first that fails ends the case, and must not always hide the same others.
        let first = source.below(routes.len().min(256));
        routes.rotate_left(first);
        routes
    }

    pub fn feature(&self) -> Feature {
        match self {
            Self::Option(_) => Feature::Options,
            Self::Writer(_) => Feature::Writer,
            Self::Reader(_) => Feature::Reader,
            Self::Remainder => Feature::Remainder,
            Self::Ignored => Feature::Ignored,
        }
    }

    /// What a loss by this route needs, beyond its feature.
    pub fn detail(&self) -> Option<String> {
        let trouble = match self {
            Self::Option(name) => return Some(format!("option:{}", name.replace(char::is_whitespace, "-"))),
            Self::Writer(trouble) | Self::Reader(trouble) => trouble,
            Self::Remainder | Self::Ignored => return None,
        };
        let detail = match trouble {
            Trouble::None => return None,
            Trouble::Short(_) => "short",
            Trouble::Interrupted => "interrupted",
            Trouble::Fails | Trouble::FailsOnce => "failing",
            Trouble::Ends => "cut-off",
        };
        Some(detail.to_owned())
    }

    /// The same with less trouble, plainest first.
    pub fn plainer(&self) -> Vec<Self> {
        let below = |trouble: Trouble| {
            [Trouble::None, Trouble::Short(1)].into_iter().take_while(move |&plain| plain != trouble)
        };
        match *self {
            Self::Writer(trouble) => below(trouble).map(Self::Writer).collect(),
            Self::Reader(trouble) => below(trouble).map(Self::Reader).collect(),
            _ => Vec::new(),
        }
    }

    /// `bytes` are those of the plain round trip. A route that the format lacks passes.
    pub fn take(&self, trials: &Trials, sample: &Sample, bytes: &[u8]) -> Option<(Taken, Failure)> {
        let places = match self {
            Self::Writer(trouble) | Self::Reader(trouble) if trouble.breaks() => bytes.len(),
            Self::Remainder => 2,
            _ => 1,
        };
        let first = places.min(FIRST_BREAKS);
        let mut places = (0..first).chain(places.saturating_sub(LAST_BREAKS).max(first)..places);
        places.find_map(|at| {
            self.take_at(trials, sample, bytes, at)
                .err()
                .map(|failure| (Taken { route: self.clone(), at }, failure))
        })
    }

    fn take_at(&self, trials: &Trials, sample: &Sample, bytes: &[u8], at: usize) -> Result<(), Failure> {
        let (format, habits, key) = (&trials.format, trials.habits, (self, sample, at));
        let read_back =
            |written: &[u8]| if written == bytes { Ok(()) } else { trials.read_back(key, sample, written) };
        match *self {
            Self::Option(ref name) if format.options.contains(&&**name) => {
                read_back(&call(key, Harm::Refused, || (format.encode_with)(sample.typed(), name))?)
            }
            Self::Writer(trouble) if habits.has_writer => {
                let splits = trouble.splits();
                let mut stream = trouble.stream(Vec::new(), &splits, at);
                let wrote =
                    call(key, Harm::Refused, || offered((format.encode_to)(sample.typed(), &mut stream)));
                match wrote {
                    Err(failure) if trouble.breaks() && !failure.harm().is_crash() => Ok(()),
                    Ok(()) if trouble.breaks() && stream.inner != bytes => {
                        if trials.decode_aside(sample, &stream.inner).as_ref() == Some(&sample.value) {
                            Ok(())
                        } else {
                            Err(Failure::accepted(None))
                        }
                    }
                    wrote => wrote.and_then(|()| read_back(&stream.inner)),
                }
            }
            Self::Reader(trouble) if habits.has_reader => {
                let splits = trouble.splits();
                match trials.decode_from(key, &sample.ty, &mut trouble.stream(bytes, &splits, at)) {
                    Err(failure) if trouble.breaks() && !failure.harm().is_crash() => Ok(()),
                    Ok(back) if trouble.breaks() && back != sample.value => {
                        let sliced =
                            (trouble == Trouble::Ends).then(|| trials.decode_aside(sample, &bytes[..at]));
                        if sliced.flatten().as_ref() == Some(&back) {
                            Ok(())
                        } else {
                            Err(Failure::accepted(Some(back)))
                        }
                    }
                    back => Failure::unless_same(sample.typed(), back?),
                }
            }
            // In a text format, two bare numbers run together.
            Self::Remainder if habits.has_prefix && sample.is_record() => {
                let (back, used) = trials.decode_prefix(key, &sample.ty, &bytes.repeat(1 + at))?;
                Failure::unless_same(sample.typed(), back)?;
                match bytes.get(used..).map(<[u8]>::trim_ascii) {
                    Some([]) => Ok(()),
                    left => Err(Failure::of_remainder(left.is_some())),
                }
            }
            Self::Ignored if habits.skips_fields => {
                let reread = Reread::ignoring(sample.clone());
                reread
                    .attempt(trials)
                    .or_else(|failure| reread.is_to_blame(trials, failure).map_or(Ok(()), Err))
            }
            _ => Ok(()),
        }
    }
}

/// What is done with the value.
impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (way, trouble) = match self {
            Self::Option(name) => return write!(f, "written with the option {name:?}"),
            Self::Remainder => return f.write_str("read as a prefix"),
            Self::Ignored => return f.write_str("passed over as an unknown field"),
            Self::Writer(trouble) => ("written to", trouble),
            Self::Reader(trouble) => ("read from", trouble),
        };
        write!(f, "{way} a stream")?;
        match trouble {
            Trouble::None => Ok(()),
            Trouble::Short(1) => f.write_str(" a byte at a time"),
            Trouble::Short(most) => write!(f, " {most} bytes at a time"),
            Trouble::Interrupted => f.write_str(" that is interrupted"),
            Trouble::Fails => f.write_str(" that fails"),
            Trouble::FailsOnce => f.write_str(" that fails once"),
            Trouble::Ends => f.write_str(" that ends early"),
        }
    }
}

impl Failure {
    fn of_remainder(is_early: bool) -> Self {
        let message =
            if is_early { "the remainder begins too early" } else { "the remainder begins too late" };
        Self::new(Harm::Changed, Finding::new(Oracle::Framing, FindingKind::ValueChanged, message))
    }
}
