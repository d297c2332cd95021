//! The rules for decimals in `docs/formats.md`, worked in big integers.

use num_bigint::BigInt;
use truecopy::{BIG_DECIMAL, BIG_INTEGER, Graph, Value, View};

use super::json_model::MAX_DIGITS;
use super::model::built;

/// `mantissa` × 10^`exponent`.
#[derive(PartialEq)]
pub(crate) struct Decimal {
    pub mantissa: BigInt,
    pub exponent: BigInt,
}

impl Decimal {
    pub fn parse(literal: &str) -> Self {
        let (number, exponent) = literal.split_once(['e', 'E']).unwrap_or((literal, "0"));
        let places = number.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let whole = |digits: &str| digits.parse::<BigInt>().expect("a JSON number has digits");
        Self { mantissa: whole(&number.replace('.', "")), exponent: whole(exponent) - places }
    }

    /// The number in a node that has exactly the form that a reader gives.
    pub fn of(view: View<'_>) -> Option<Self> {
        let [("unscaled", unscaled), ("scale", scale)] = Vec::from_iter(view.fields())[..] else {
            return None;
        };
        let (Some(BIG_DECIMAL), Value::I32(scale)) = (view.type_name(), scale.value()) else { return None };
        let mantissa = match (unscaled.value(), unscaled.type_name(), unscaled.as_bytes()) {
            (Value::I64(small), ..) => small.into(),
            (_, Some(BIG_INTEGER), Some(bytes)) => Some(BigInt::from_signed_bytes_be(bytes))
                .filter(|big| big.to_signed_bytes_be() == bytes && i64::try_from(big).is_err())?,
            _ => return None,
        };
        Some(Self { mantissa, exponent: -BigInt::from(scale) })
    }

    /// As `of`, unless it is too long to be spelled.
    pub fn short(view: View<'_>) -> Option<Self> {
        Self::of(view).filter(|decimal| decimal.digits() <= MAX_DIGITS)
    }

    /// The values of its two fields, unless its exponent is out of range.
    pub fn fields(&self, graph: &mut Graph) -> Option<[Value; 2]> {
        let scale = Value::I32((-&self.exponent).try_into().ok()?);
        let unscaled = (&self.mantissa).try_into().map(Value::I64).unwrap_or_else(|_| {
            let big = built(graph.bytes(&self.mantissa.to_signed_bytes_be()));
            built(graph.set_type_name(big, BIG_INTEGER));
            big
        });
        Some([unscaled, scale])
    }

    pub fn node(&self, graph: &mut Graph) -> Option<Value> {
        self.fields(graph).map(|fields| record(fields, graph))
    }

    fn digits(&self) -> usize {
        self.mantissa.magnitude().to_string().len()
    }

    /// How JSON spells it.
    pub fn literal(&self) -> String {
        let (sign, digits) = (if self.mantissa < BigInt::ZERO { "-" } else { "" }, self.mantissa.magnitude());
        let first_place = &self.exponent + self.digits() - 1;
        let (places, exponent) = match usize::try_from(-&self.exponent) {
            Ok(0) if self.digits() <= 15 => (0, String::new()),
            Ok(places @ 1..) if first_place >= BigInt::from(-7) => (places, String::new()),
            _ => (self.digits() - 1, format!("e{first_place:+}")),
        };
        let mut text = format!("{digits:0>0$}", places + 1);
        if places > 0 {
            text.insert(text.len() - places, '.');
        }
        format!("{sign}{text}{exponent}")
    }

    fn trimmed(&self) -> Self {
        let digits = self.mantissa.magnitude().to_string();
        let kept = digits.trim_end_matches('0');
        Self::parse(&format!("0{kept}e{}", &self.exponent + digits.len() - kept.len()))
    }

    /// A positive float to at most that many digits, with a tie going to the even one.
    fn rounded(float: f64, digits: usize) -> Self {
        let (field, fraction) = ((float.to_bits() >> 52) as u32, float.to_bits() % (1 << 52));
        let units = BigInt::from(fraction + (u64::from(field > 0) << 52)) << field.saturating_sub(1);
        let exact = Self { mantissa: units * BigInt::from(5).pow(1074), exponent: BigInt::from(-1074) };
        let dropped = exact.digits().saturating_sub(digits);
        let unit = BigInt::from(10).pow(dropped as u32);
        let (kept, rest) = (&exact.mantissa / &unit, &exact.mantissa % &unit * 2);
        let is_up = rest > unit || rest == unit && kept.bit(0);
        Self { mantissa: kept + u8::from(is_up), exponent: exact.exponent + dropped }
    }
}

pub(super) fn record(fields: [Value; 2], graph: &mut Graph) -> Value {
    built(graph.record(BIG_DECIMAL, ["unscaled", "scale"].into_iter().zip(fields)))
}

/// What a JSON number with a fraction or an exponent is, unless it passes a limit.
pub(super) fn read(literal: &str, graph: &mut Graph) -> Option<Value> {
    let (stated, float) = (Decimal::parse(literal), literal.parse::<f64>().ok()?);
    let is_float = stated.mantissa == BigInt::ZERO
        || float != 0.0 && float.is_finite() && {
            let shortest = Decimal::parse(&serde_json::to_string(&float).ok()?);
            let is_kept = shortest.trimmed() == stated.trimmed();
            let is_amount =
                !literal.contains(['e', 'E']) && &stated.exponent + stated.digits() >= BigInt::from(14);
            is_kept && stated.digits() <= shortest.digits()
                || (is_kept || !is_amount)
                    && Decimal::rounded(float.abs(), stated.digits()).trimmed() == stated.trimmed()
        };
    if is_float { Some(float.into()) } else { stated.node(graph).filter(|_| stated.digits() <= MAX_DIGITS) }
}
