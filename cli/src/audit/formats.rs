//! The audits of serde formats, as a matrix or as one format's findings.

use truecopy_harness::{Feature, Harm};
use truecopy_suite::subjects::AuditedFormat;

use crate::output;

fn cell(format: &AuditedFormat, feature: Feature) -> String {
    let mut findings = format.report.findings().iter().filter(|finding| finding.feature() == feature);
    let worst = findings.next().map_or("ok".to_owned(), |finding| finding.harm().to_string());
    let has_caveat = format.report.caveats().iter().any(|caveat| caveat.feature() == feature);
    worst + if findings.next().is_some() { "+" } else { "" } + if has_caveat { "*" } else { "" }
}

pub fn text(formats: &[AuditedFormat]) -> String {
    match formats {
        [] => String::new(),
        [only] => format!("{} {}\n{:#}", only.report.format(), only.version, only.report),
        several => matrix(several),
    }
}

fn matrix(formats: &[AuditedFormat]) -> String {
    let row = |heading: String, cell: &dyn Fn(&AuditedFormat) -> String| {
        [heading].into_iter().chain(formats.iter().map(cell)).collect()
    };
    let features =
        Feature::ALL.iter().map(|&feature| row(feature.to_string(), &|format| cell(format, feature)));
    let rows = [row("version".to_owned(), &|format| format.version.to_owned())].into_iter().chain(features);
    let headings: Vec<_> =
        [""].into_iter().chain(formats.iter().map(|format| format.report.format())).collect();
    let occurs = |harm: &&Harm| {
        formats.iter().flat_map(|format| format.report.findings()).any(|found| found.harm() == **harm)
    };
    let mut legend: Vec<_> =
        Harm::ALL.iter().filter(occurs).map(|harm| vec![harm.to_string(), harm.about().to_owned()]).collect();
    let marks = [
        ["+", "There are milder findings too."],
        ["*", "serde itself loses some of these, whatever the format. Not counted."],
    ];
    legend.extend(marks.map(|mark| mark.map(str::to_owned).into()));
    let remedies = formats.iter().flat_map(|format| format.report.findings()).filter_map(|finding| {
        Some(format!("\n\n{} {}: {}", finding.harm(), finding.feature(), finding.remedy()?))
    });
    format!(
        "{}\n\n{}{}\n\nFor one format's findings, each with a test, and what serde loses: truecopy audit {}",
        output::table(&headings, rows),
        output::table(&["ok", "No finding."], legend.into_iter()),
        String::from_iter(remedies),
        formats[0].report.format()
    )
}
