//! Planted defects: subjects with one known fault each, modelled on public bug reports.
//!
//! They are the suite's ground truth. Each is a faulty mechanism, never a trigger on a magic input,
//! and reaches the oracles only as a [`Maker`], so no generator or oracle can tell which is on.
//! Each file holds defects of one mechanism or one part. To add a defect, add it to its file's `defects!`.

mod wrappers;

use std::fmt;

use crate::Target;
use crate::tested::Maker;

/// Declares a file's defects, each as `"name", class, target: "the fault" => a codec that has it;`. After
/// the target comes `large` or `guided` for one with that [`Difficulty`], and then `fatal` for one that can kill or
/// hang the process.
macro_rules! defects {
    ($($name:literal, $class:ident, $target:ident $(, $mark:ident)*: $about:literal => $make:expr;)*) => {
        pub(super) const DEFECTS: &[super::Defect] = &[$(super::Defect {
            name: $name,
            class: stringify!($class),
            target: stringify!($target),
            about: $about,
            make: || $make,
            marks: &[$(stringify!($mark)),*],
        },)*];
    };
}

/// The `duplicate` of a stand-in whose duplicates start afresh.
macro_rules! shares_nothing {
    () => {
        fn duplicate(&self) -> Box<dyn StandIn> {
            Box::new(Self::default())
        }
    };
}

macro_rules! classes {
    ($($module:ident)*) => {
        $(mod $module;)*

        const BY_CLASS: &[&[Defect]] = &[$($module::DEFECTS,)*];
    };
}

classes! {
    bridge shared_state pools isolation after_failure carried_state numbering kryo_numbering kryo_versions identity
    dependent_copy erasure collapse skew swallowed framing in_flight unchecked serde_formats documents readers
    direct outgrown adaptive_tables adaptive_streams
}

/// What `C1`, `C2` and so on mean.
const CLASSES: [&str; 16] = [
    "two threads reach the same working state",
    "races in a pool or registry",
    "a snapshot is not isolated",
    "a decoder writes to its input",
    "a failure leaves state behind",
    "state is carried between messages",
    "reference numbers drift",
    "identity or a cycle is lost",
    "a copy is not independent, or not exact",
    "types are erased",
    "distinct values collapse",
    "versions, formats or registries are skewed",
    "an error is swallowed",
    "buffer boundaries matter",
    "in-flight records are lost, repeated or reordered",
    "input is trusted",
];

/// A known fault that can be switched on.
#[derive(Clone, Copy)]
pub struct Defect {
    name: &'static str,
    class: &'static str,
    target: &'static str,
    about: &'static str,
    make: Maker,
    marks: &'static [&'static str],
}

/// What it takes to find a defect.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Difficulty {
    /// Small random cases.
    Plain,
    /// A large value or a long history.
    Large,
    /// Mutation that coverage guides.
    Guided,
}

impl Defect {
    /// Every planted defect.
    pub fn all() -> &'static [Defect] {
        static ALL: std::sync::LazyLock<Vec<Defect>> = std::sync::LazyLock::new(|| BY_CLASS.concat());
        &ALL
    }

    /// The defect called `name`.
    pub fn named(name: &str) -> Option<&'static Defect> {
        Self::all().iter().find(|defect| defect.name == name)
    }

    /// The name that `--defect` and `TRUECOPY_DEFECT` take.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Its class of fault, such as `C1`.
    pub fn class(&self) -> &'static str {
        self.class
    }

    /// What that class means, in a few words.
    pub fn class_meaning(&self) -> &'static str {
        CLASSES[self.class[1..].parse::<usize>().expect("a class is C and a number") - 1]
    }

    /// The target that is expected to find it.
    pub fn target(&self) -> &'static Target {
        Target::named(self.target).expect("a test checks that every defect names a target")
    }

    /// The name of that target. Unlike [`target`](Defect::target), it links no target into a fuzz binary.
    pub fn target_name(&self) -> &'static str {
        self.target
    }

    /// The fault, in a line.
    pub fn about(&self) -> &'static str {
        self.about
    }

    /// Makes subjects that have the fault.
    pub fn maker(&self) -> Maker {
        self.make
    }

    /// Makes subjects that have `defect`, or sound ones.
    pub fn maker_of(defect: Option<&Defect>) -> Maker {
        defect.map_or(crate::reference, Defect::maker)
    }

    /// Whether it can kill or hang the process, so that it has to be run in a child.
    pub fn is_fatal(&self) -> bool {
        self.marks.contains(&"fatal")
    }

    /// What it takes to find it.
    pub fn difficulty(&self) -> Difficulty {
        match self.marks {
            ["large", ..] => Difficulty::Large,
            ["guided", ..] => Difficulty::Guided,
            _ => Difficulty::Plain,
        }
    }
}

impl fmt::Debug for Defect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Defect({})", self.name)
    }
}
