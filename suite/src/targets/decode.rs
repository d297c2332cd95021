//! Any bytes, in every payload format.

use serde::{Deserialize, Serialize};
use truecopy_harness::Finding;
use truecopy_harness::internals::generate::Source;
use truecopy_harness::internals::oracle::calls;
use truecopy_harness::internals::{Maker, Wire};

use crate::Shape;
use crate::oracle::hostile::Hostile;
use crate::target::Property;

pub(crate) struct Decode;

#[derive(Serialize, Deserialize)]
pub(crate) struct Case {
    wire: Wire,
    registered: bool,
    bytes: Hostile,
}

impl Property for Decode {
    const NAME: &str = "decode";
    const ABOUT: &str = "any bytes: no panic, memory within budget, and what is accepted round-trips";
    type Case = Case;

    fn generate(source: &mut Source<'_>) -> Case {
        Case {
            wire: Wire::bare(source.format()),
            registered: source.one_in(3),
            bytes: Hostile::generate(source),
        }
    }

    fn check(case: &Case, make: Maker) -> Result<Shape, Finding> {
        case.bytes.check(case.wire, case.registered, make)
    }

    fn describe(case: &Case) -> Vec<String> {
        [
            vec![format!("wire: {}", case.wire), calls::describe_registry(case.registered)],
            case.bytes.describe(),
        ]
        .concat()
    }
}
