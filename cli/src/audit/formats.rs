//! The audits of serde formats, as a matrix or as one format's findings.

use serde::Serialize;
use truecopy_formats::BuiltInFormat;
use truecopy_harness::{AuditError, Feature, FormatReport, Harm};

use crate::output;

#[derive(Serialize)]
pub struct Audited {
    #[serde(skip)]
    name: &'static str,
    version: &'static str,
    #[serde(flatten)]
    audit: FormatReport,
}

pub fn audit(format: &BuiltInFormat, seed: u64) -> Result<Audited, AuditError> {
    Ok(Audited { name: format.name, version: format.version, audit: format.audit(seed)? })
}

impl Audited {
    pub fn is_clean(&self) -> bool {
        self.audit.findings().is_empty()
    }

    fn harms(&self, feature: Feature) -> impl Iterator<Item = Harm> {
        let findings = self.audit.findings().iter();
        findings.filter(move |finding| finding.feature() == feature).map(|finding| finding.harm())
    }

    fn cell(&self, feature: Feature) -> String {
        let mut harms = self.harms(feature);
        let worst = harms.next().map_or("ok".to_owned(), |harm| harm.to_string());
        let has_caveat = self.audit.caveats().iter().any(|caveat| caveat.feature() == feature);
        worst + if harms.next().is_some() { "+" } else { "" } + if has_caveat { "*" } else { "" }
    }
}

pub fn text(formats: &[Audited]) -> String {
    match formats {
        [] => String::new(),
        [only] => format!("{} {}\n{:#}", only.name, only.version, only.audit),
        several => matrix(several),
    }
}

fn matrix(formats: &[Audited]) -> String {
    let row = |heading: String, cell: &dyn Fn(&Audited) -> String| {
        [heading].into_iter().chain(formats.iter().map(cell)).collect()
    };
    let features =
        Feature::ALL.iter().map(|&feature| row(feature.to_string(), &|format| format.cell(feature)));
    let rows = [row("version".to_owned(), &|format| format.version.to_owned())].into_iter().chain(features);
    let headings: Vec<_> = [""].into_iter().chain(formats.iter().map(|format| format.name)).collect();
    let occurs = |harm: &&Harm| {
        formats.iter().flat_map(|format| format.audit.findings()).any(|found| found.harm() == **harm)
    };
    let mut legend: Vec<_> =
        Harm::ALL.iter().filter(occurs).map(|harm| vec![harm.to_string(), harm.about().to_owned()]).collect();
    let marks = [
        ["+", "There are milder findings too."],
        ["*", "serde itself loses some of these, whatever the format. Not counted."],
    ];
    legend.extend(marks.map(|mark| mark.map(str::to_owned).into()));
    let remedies = formats.iter().flat_map(|format| format.audit.findings()).filter_map(|finding| {
        Some(format!("\n\n{} {}: {}", finding.harm(), finding.feature(), finding.remedy()?))
    });
    format!(
        "{}\n\n{}{}\n\nFor one format's findings, each with a test, and what serde loses: truecopy audit {}",
        output::table(&headings, rows),
        output::table(&["ok", "No finding."], legend.into_iter()),
        String::from_iter(remedies),
        formats[0].name
    )
}
