//! A target and the codec that it is run on. Between processes, both travel by name.

use serde::{Deserialize, Serialize};
use truecopy_harness::internals::Maker;
use truecopy_harness::reference;
use truecopy_suite::{Defect, Target};

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(into = "Names", try_from = "Names")]
pub(crate) struct Setup {
    pub target: &'static Target,
    /// `None` is the clean codec.
    pub defect: Option<&'static Defect>,
}

impl Setup {
    pub fn clean(self) -> Self {
        Self { defect: None, ..self }
    }

    pub fn maker(self) -> Maker {
        self.defect.map_or(reference as Maker, Defect::maker)
    }

    pub fn defect_name(self) -> Option<String> {
        self.defect.map(|defect| defect.name().to_owned())
    }
}

#[derive(Serialize, Deserialize)]
struct Names(String, Option<String>);

impl From<Setup> for Names {
    fn from(setup: Setup) -> Self {
        Self(setup.target.name().to_owned(), setup.defect_name())
    }
}

impl TryFrom<Names> for Setup {
    type Error = &'static str;

    fn try_from(Names(target, defect): Names) -> Result<Self, Self::Error> {
        Ok(Self {
            target: Target::named(&target).ok_or("unknown target")?,
            defect: defect.map(|name| Defect::named(&name).ok_or("unknown defect")).transpose()?,
        })
    }
}
