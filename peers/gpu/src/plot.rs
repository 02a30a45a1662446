//! Time per element against length, as SVG: a panel for each field, with both axes logarithmic.

use std::fmt::Write;

use crate::Result;
use crate::case::{SWEPT_FIELDS, SWEPT_LOGS, swept_name};
use crate::race::OURS;
use crate::report::Report;

/// Each library's colour and dashes. The colours are Okabe and Ito's, which colour-blind readers can tell apart.
const LINES: [(&str, &str, &str); 3] =
    [(OURS, "#0072b2", "none"), ("sppark", "#d55e00", "6 3"), ("boojum-cuda", "#009e73", "2 3")];
const TITLES: [&str; 3] = ["Goldilocks", "BabyBear", "BN254"];

const PANEL_WIDTH: f64 = 256.0;
const PANEL_HEIGHT: f64 = 280.0;
/// The room to the left of each panel, for its scale.
const GAP: f64 = 58.0;
const TOP: f64 = 84.0;

/// `None` if the report has none of the plot's cases.
pub fn svg(report: &Report) -> Result<Option<String>> {
    let mut body = String::new();
    for (index, field) in SWEPT_FIELDS.iter().enumerate() {
        panel(&mut body, report, field, TITLES[index], GAP + index as f64 * (PANEL_WIDTH + GAP))?;
    }
    if body.is_empty() {
        return Ok(None);
    }
    let (width, height) = (3.0 * (PANEL_WIDTH + GAP) + 20.0, TOP + PANEL_HEIGHT + 50.0);
    label(&mut body, 12.0, 24.0, r#"font-size="15" font-weight="bold""#, "Picoseconds per element (lower is better)")?;
    let device = report.device.split(", ").next().unwrap_or_default().replace('&', "&amp;").replace('<', "&lt;");
    label(&mut body, 12.0, 44.0, "", &format!("One forward transform in place, bit-reversed output. {device}"))?;
    label(&mut body, (width + GAP) / 2.0 - 10.0, height - 10.0, r#"text-anchor="middle""#, "Length")?;
    for (index, (library, colour, dashes)) in LINES.into_iter().enumerate() {
        let x = width - 330.0 + 100.0 * index as f64;
        line(&mut body, &[(x, 20.0), (x + 28.0, 20.0)], colour, dashes, 2.0)?;
        label(&mut body, x + 34.0, 24.0, "", library)?;
    }
    Ok(Some(format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="#222">
<rect width="{width}" height="{height}" fill="#fff"/>
{body}</svg>
"##
    )))
}

fn panel(body: &mut String, report: &Report, field: &str, title: &str, left: f64) -> Result {
    let series = LINES.map(|(library, ..)| -> Vec<(u32, f64)> {
        let point =
            |log| Some((log, report.milliseconds(&swept_name(field, log), library)? * 1e9 / f64::from(1 << log)));
        SWEPT_LOGS.filter_map(point).collect()
    });
    let values = || series.iter().flatten().map(|&(_, picoseconds)| picoseconds);
    let (Some(least), Some(most)) = (values().reduce(f64::min), values().reduce(f64::max)) else { return Ok(()) };
    let (low, high, bottom) = (least / 1.3, most * 1.3, TOP + PANEL_HEIGHT);
    let (first, last) = SWEPT_LOGS.into_inner();
    let x = |log: u32| left + PANEL_WIDTH * f64::from(log - first) / f64::from(last - first);
    let y = |picoseconds: f64| bottom - PANEL_HEIGHT * (picoseconds / low).log(high / low);

    label(body, left + PANEL_WIDTH / 2.0, TOP - 8.0, r#"text-anchor="middle" font-weight="bold""#, title)?;
    let ticks = (0..8).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10_f64.powi(power)));
    for tick in ticks.filter(|tick| (low..high).contains(tick)) {
        line(body, &[(left, y(tick)), (x(last), y(tick))], "#ddd", "none", 1.0)?;
        label(body, left - 8.0, y(tick) + 4.0, r#"text-anchor="end""#, &tick.to_string())?;
    }
    line(body, &[(left, bottom), (x(last), bottom)], "#222", "none", 1.0)?;
    for log in SWEPT_LOGS.step_by(2) {
        line(body, &[(x(log), bottom), (x(log), bottom + 4.0)], "#222", "none", 1.0)?;
        label(body, x(log) - 9.0, bottom + 22.0, "", &format!(r#"2<tspan dy="-5" font-size="9">{log}</tspan>"#))?;
    }
    for (points, (_, colour, dashes)) in series.iter().zip(LINES).rev().filter(|(points, _)| !points.is_empty()) {
        let points: Vec<_> = points.iter().map(|&(log, picoseconds)| (x(log), y(picoseconds))).collect();
        line(body, &points, colour, dashes, 2.0)?;
        for (x, y) in points {
            writeln!(body, r#"<circle cx="{x:.1}" cy="{y:.1}" r="2.5" fill="{colour}"/>"#)?;
        }
    }
    Ok(())
}

fn line(body: &mut String, points: &[(f64, f64)], colour: &str, dashes: &str, width: f64) -> Result {
    let points = points.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect::<Vec<_>>().join(" ");
    let style = format!(r#"fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}""#);
    Ok(writeln!(body, r#"<polyline points="{points}" {style}/>"#)?)
}

fn label(body: &mut String, x: f64, y: f64, style: &str, text: &str) -> Result {
    Ok(writeln!(body, r#"<text x="{x:.1}" y="{y:.1}" {style}>{text}</text>"#)?)
}
