//! Any bytes, in every payload format.

use serde::{Deserialize, Serialize};
use truecopy_harness::{Property, Source, Verdict};

use crate::oracle::hostile::Hostile;
use crate::tested::{Maker, Wire, describe_registry};

pub(crate) struct Decode(pub Maker);

#[derive(Serialize, Deserialize)]
pub(crate) struct Case {
    wire: Wire,
    registered: bool,
    bytes: Hostile,
}

impl Property for Decode {
    type Case = Case;

    fn generate(&self, source: &mut Source<'_>) -> Case {
        Case {
            wire: Wire::generate_bare(source),
            registered: source.one_in(3),
            bytes: Hostile::generate(source),
        }
    }

    fn check(&self, case: &Case) -> Verdict {
        case.bytes.check(case.wire, case.registered, self.0)
    }

    fn describe(&self, case: &Case) -> Vec<String> {
        let setting = vec![format!("wire: {}", case.wire), describe_registry(case.registered)];
        [setting, case.bytes.describe()].concat()
    }
}
