//! Bar charts. They are tables with bars in them, so they fit any width and a screen reader can read them.

use maud::{Markup, html};

use super::words::Text;

pub(super) struct Bar<'a> {
    pub label: &'a str,
    /// In the chart's unit, from zero.
    pub amount: f64,
    /// The amount in words.
    pub figure: String,
    /// The class that colours it.
    pub colour: &'static str,
    pub remark: Option<&'static str>,
}

/// The longest bar fills its row.
pub(super) fn chart(title: &str, reading: &str, bars: &[Bar<'_>]) -> Markup {
    let longest = bars.iter().map(|bar| bar.amount).filter(|amount| amount.is_finite()).fold(0.0, f64::max);
    let percent = |bar: &Bar<'_>| Some(100.0 * bar.amount / longest).filter(|it| (0.0..=100.5).contains(it));
    html! {
        table .chart {
            caption { strong { (Text(title)) } " " span .quiet { (reading) } }
            @for bar in bars {
                tr {
                    th scope="row" {
                        (Text(bar.label))
                        @if let Some(remark) = bar.remark { " " span .bad { (remark) } }
                    }
                    td .track { div .bar .(bar.colour) style={ "width:" (format!("{:.1}", percent(bar).unwrap_or(0.0))) "%" } {} }
                    td .number { (bar.figure) }
                }
            }
        }
    }
}
