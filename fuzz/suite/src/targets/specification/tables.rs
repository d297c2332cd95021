//! Tables of rows that a reader refuses. A round trip cannot judge these: what is wrongly accepted is written back.

use serde_json::{Value as Json, json};

use crate::oracle::refusal::{Refusal, refusal};

/// The fault of each is in its last row.
fn flawed_tables() -> Vec<Vec<Json>> {
    let (name, field, case) = (json!({"type": "T"}), json!({"field": "a"}), json!({"case": [0, "A"]}));
    let tables = json!([
        [{"record": 0}],
        [{"variant": 0}],
        [name, "null"],
        [name, {"variant": 0}],
        [name, field, {"variant": 0}],
        [name, field, {"list": 0}],
        [name, field, {"record": 0}],
        [name, case, {"list": 0}],
        [name, case, {"record": 1}],
        [name, case, field],
        [name, field, case],
        [name, name],
        [field],
        [{"label": 0}],
        [{"list": 2}, name, {"list": 0}, {"label": 0}, {"set": 0}],
        [{"list": 2}, name, {"list": 0}, {"label": 1}],
        ["null", "null"],
    ]);
    serde_json::from_value(tables).expect("it is a list of lists")
}

/// One of them, counting round, as a CBOR payload and with its error.
pub(super) fn flawed(choice: u8) -> (Vec<u8>, Refusal) {
    fn cbor(value: &impl serde::Serialize) -> Vec<u8> {
        let mut bytes = Vec::new();
        ciborium::into_writer(value, &mut bytes).expect("a vector takes any write");
        bytes
    }
    let tables = flawed_tables();
    let rows = &tables[usize::from(choice) % tables.len()];
    let payload = cbor(rows);
    let last_row = payload.len() - cbor(&rows.last()).len();
    (payload, refusal!(Malformed(_), last_row))
}

#[cfg(test)]
mod tests {
    use truecopy::{Codec, PayloadFormat};
    use truecopy_harness::Oracle;

    #[test]
    fn every_flawed_table_is_refused_at_its_last_row() {
        for choice in 0..super::flawed_tables().len() as u8 {
            let (payload, due) = super::flawed(choice);
            let outcome = Codec::new().decode_as(&payload, PayloadFormat::Cbor).map_err(Into::into);
            assert_eq!(due.check(Oracle::Specified, outcome).err(), None, "table {choice}");
        }
    }
}
