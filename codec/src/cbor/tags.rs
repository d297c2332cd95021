//! The tags and simple values that have a meaning here, and the type names that stand for the rest.

use crate::Kind;

pub(super) const DATE_TEXT: u64 = 0;
pub(super) const EPOCH_TIME: u64 = 1;
pub(super) const BIGNUM: u64 = 2;
pub(super) const NEGATIVE_BIGNUM: u64 = 3;
pub(super) const DECIMAL: u64 = 4;
pub(super) const STRING_REFERENCE: u64 = 25;
pub(super) const SHAREABLE: u64 = 28;
pub(super) const REFERENCE: u64 = 29;
pub(super) const STRING_NAMESPACE: u64 = 256;
pub(super) const SHARING_NAMESPACE: u64 = 296;
pub(super) const SELF_DESCRIBED: u64 = 55_799;

/// The tags that the reader resolves, and so never gives a name.
const INTERPRETED: [u64; 9] = [
    BIGNUM,
    NEGATIVE_BIGNUM,
    DECIMAL,
    STRING_REFERENCE,
    SHAREABLE,
    REFERENCE,
    STRING_NAMESPACE,
    SHARING_NAMESPACE,
    SELF_DESCRIBED,
];

pub(super) const TAG_PREFIX: &str = "cbor.tag";
pub(super) const SIMPLE_PREFIX: &str = "cbor.simple";

/// Whether RFC 8949 lets `tag` enclose a value of this kind.
pub(super) fn admits(tag: u64, kind: Kind) -> bool {
    match tag {
        DATE_TEXT => kind == Kind::Text,
        EPOCH_TIME => matches!(kind, Kind::I64 | Kind::U64 | Kind::I128 | Kind::U128 | Kind::F64),
        _ => true,
    }
}

/// The tag that the reader would give this type name.
pub(super) fn tag_named(name: &str) -> Option<u64> {
    number_after(TAG_PREFIX, name).filter(|tag| !INTERPRETED.contains(tag))
}

/// The simple value that the reader would give this type name. 20 to 23 are assigned, and 24 to 31 reserved.
pub(super) fn simple_named(name: &str) -> Option<u8> {
    number_after(SIMPLE_PREFIX, name)?.try_into().ok().filter(|simple| !(20..32).contains(simple))
}

/// `parse` alone would also take a sign or leading zeros, which would not come back.
fn number_after(prefix: &str, name: &str) -> Option<u64> {
    name.strip_prefix(prefix).filter(|&digits| digits == "0" || !digits.starts_with(['0', '+']))?.parse().ok()
}
