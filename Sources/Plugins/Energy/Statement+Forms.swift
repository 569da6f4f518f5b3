import FoundationEssentials
import HubCore

// A statement for programs, for a spreadsheet and for the terminal.
extension Statement {
    private static func tenThousandths(in number: Double) -> Double { (number * 1e4).rounded() }

    private static func rounded(_ number: Double?) -> JSON {
        number.map { .number(tenThousandths(in: $0) / 1e4 + 0) } ?? .null
    }

    /// The page rounds half a cent up, from the four decimals that it is sent, and the terminal must agree with it.
    private static func toWholeCents(_ cost: Double) -> Double { (tenThousandths(in: cost) / 100).rounded() / 100 }

    var details: [String: JSON] {
        func json(_ line: Line, _ more: [String: JSON] = [:]) -> JSON {
            let members: [String: JSON] = [
                "name": .string(line.account.title), "unit": .string(line.account.unit),
                "total": Self.rounded(line.total),
                "cost": Self.rounded(line.cost), "amounts": .array(line.amounts.map(Self.rounded)),
            ]
            return .object(members.merging(more) { $1 })
        }
        let lines = meters.map { line in
            json(
                line,
                [
                    "entity": .string(line.name), "role": JSON(line.account.role?.rawValue),
                    "room": JSON(line.account.room),
                    "from_power": .bool(line.account.quantity == .power),
                ])
        }
        return [
            "by": .string(periods.length), "periods": .array(periods.starts.map { .string(LocalTime.iso($0)) }),
            "until": .string(LocalTime.iso(periods.end)), "currency": JSON(currency), "meters": .array(lines),
            "totals": .object(
                Dictionary(totals.map { ($0.name, json($0, ["costs": .array($0.costs.map(Self.rounded))])) }) { $1 }),
            "rooms": .array(rooms.map { json($0) }), "troubles": .array(troubles.map(JSON.string)),
            "uncounted": .array(uncounted.map { ["entity": .string($0.name), "name": .string($0.title)] }),
        ]
    }

    /// A row for each meter in each period of which something is known.
    var csv: [String] {
        var rows = ["start,entity,name,room,role,amount,unit,cost"]
        for (index, start) in periods.starts.map(LocalTime.iso).enumerated() {
            for line in meters where line.amounts[index] != nil {
                let figures = [line.amounts[index], line.costs[index]].map { Self.rounded($0).scalarText ?? "" }
                let account = line.account
                rows.append(
                    [
                        start, line.name, account.title, account.room ?? "", account.role?.rawValue ?? "", figures[0],
                        account.unit, figures[1],
                    ].csvLine)
            }
        }
        return rows
    }

    var text: String {
        guard !meters.isEmpty else {
            return "The hub has found no meter. It takes a sensor in kWh or W, or one for gas or water."
        }
        func cells(_ amount: Double?, _ cost: Double?, _ unit: String) -> [String] {
            [
                amount.map { "\($0.text(decimals: 2)) \(unit)" } ?? "-",
                cost.map { "\(Self.toWholeCents($0).text(decimals: 2)) \(currency ?? "")".trimmed } ?? "",
            ]
        }
        func table(_ title: String, _ lines: [Line]) -> [[String]] {
            lines.isEmpty
                ? []
                : [[""], [title]]
                    + lines.map { ["  " + $0.account.title.printable] + cells($0.total, $0.cost, $0.account.unit) }
        }
        // Without a meter for the grid, the first line is that of the devices already.
        let totals = totals.filter { hasGrid || $0.account.role != .devices }
        let format = ["hour": "%a %F %R", "day": "%a %F", "month": "%Y-%m"][periods.length] ?? "%Y"
        let course = periods.starts.enumerated().filter { totals[0].amounts[$0.offset] != nil }.map { index, start in
            ["  " + LocalTime.text(start, format: format)]
                + cells(totals[0].amounts[index], totals[0].costs[index], totals[0].account.unit)
        }
        let rows =
            (course.isEmpty ? [] : [[""], ["\(totals[0].account.title) by \(periods.length)"]] + course)
            + table("In all", totals)
            + table("By device", meters.filter { $0.account.role == .devices }) + table("By room", rooms)
        let span = [periods.starts[0], periods.end].map { LocalTime.text($0, format: "%F %R") }
        return "From \(span[0]) until \(span[1])\n"
            + Listing.aligned(rows.map { ($0 + ["", ""]).prefix(3).map(\.self) })
            + troubles.map { "\n\($0)" }.joined()
    }
}
