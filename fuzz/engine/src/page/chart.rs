//! Bar charts. They are tables with bars in them, so they fit any width and a screen reader can read them.

use maud::{Markup, html};

use super::words::Text;

pub(super) struct Bar<'a> {
    pub label: &'a str,
    /// In the chart's unit, from zero.
    pub amount: f64,
    /// The amount may be out by a factor of one more than this, either way.
    pub spread: Option<f64>,
    /// The amount in words.
    pub figure: String,
    /// The class that colours it.
    pub colour: &'static str,
    pub remark: Option<&'static str>,
    /// Whether it cannot be told from the chart's first bar.
    pub ties_with_first: bool,
}

impl Bar<'_> {
    /// The least and the most that the amount may be.
    fn range(&self) -> Option<(f64, f64)> {
        let factor = 1.0 + self.spread.filter(|&spread| spread >= 0.0)?;
        Some((self.amount / factor, self.amount * factor))
    }
}

/// The longest bar fills its row, and a whisker that would pass its end is cut there.
pub(super) fn chart(title: &str, reading: &str, bars: &[Bar<'_>]) -> Markup {
    let longest = bars.iter().map(|bar| bar.amount).filter(|amount| amount.is_finite()).fold(0.0, f64::max);
    let percent = |bar: &Bar<'_>| Some(100.0 * bar.amount / longest).filter(|it| (0.0..=100.5).contains(it));
    let whisker = |bar: &Bar<'_>| {
        let (least, most) = percent(bar).and(bar.range())?;
        let [left, right] = [least, most].map(|amount| (100.0 * amount / longest).min(100.0));
        Some(format!("left:{left:.1}%;width:{:.1}%", right - left))
    };
    html! {
        table .chart {
            caption { strong { (Text(title)) } " " span .quiet { (reading) } }
            @for bar in bars {
                tr {
                    th scope="row" {
                        (Text(bar.label))
                        @if let Some(remark) = bar.remark { " " span .bad { (remark) } }
                    }
                    td .track {
                        div .scale {
                            div .bar .(bar.colour) style={ "width:" (format!("{:.1}", percent(bar).unwrap_or(0.0))) "%" } {}
                            @if let Some(style) = whisker(bar) { div .whisker style=(style) {} }
                        }
                    }
                    td .number { (bar.figure) }
                    @if let Some(spread) = bar.spread {
                        td .spread .quiet {
                            (format!("±{:.0}%", (spread * 100.0).ceil()))
                            @if bar.ties_with_first { " " strong { "tie" } }
                        }
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drawn(bars: &[(f64, Option<f64>, bool)]) -> String {
        let bars = bars.iter().map(|&(amount, spread, ties_with_first)| Bar {
            label: "row",
            amount,
            spread,
            figure: String::new(),
            colour: "ours",
            remark: None,
            ties_with_first,
        });
        chart("title", "reading", &Vec::from_iter(bars)).into_string()
    }

    #[test]
    fn a_spread_is_drawn_within_the_track_and_a_tie_is_named() {
        let chart = drawn(&[(100.0, Some(1.0), false), (50.0, Some(0.25), true)]);
        for expected in ["left:50.0%;width:50.0%", "left:40.0%;width:22.5%", "±100%<", "±25% <strong>tie"] {
            assert!(chart.contains(expected), "no {expected:?} in {chart}");
        }
    }

    #[test]
    fn an_exact_or_absurd_amount_has_no_whisker() {
        let chart = drawn(&[(1.0, None, false), (f64::INFINITY, Some(0.1), false), (1.0, Some(-1.0), false)]);
        assert!(!chart.contains("whisker"), "{chart}");
    }
}
