//! The report page, told what there is to run.

use truecopy_formats::FORMATS;
use truecopy_report::{Catalogue, Page, Results};
use truecopy_suite::{Defect, Target};

use super::Result;

/// The page for the latest of `results`.
pub fn page(results: &Results) -> Result<Page> {
    let catalogue = Catalogue {
        targets: Target::all().iter().map(|target| target.name()).collect(),
        defects: Defect::all().iter().map(Defect::name).collect(),
        formats: FORMATS.iter().map(|format| format.name).collect(),
    };
    Ok(Page::of(results, &catalogue)?)
}
