import HubCore

/// What a run's tallies come to: the lines to print, and whatever makes the run fail.
struct Verdict {
    private(set) var lines: [String] = []
    private(set) var failures: [String] = []

    init(_ tallies: [Tally]) {
        let all = Tally(sumOf: tallies)
        let ordinary = Tally(sumOf: tallies.filter { !$0.isCrowded })
        let crowded = Tally(sumOf: tallies.filter(\.isCrowded))
        lines = [
            "\(Self.tenths(all.years)) household-years, \(all.daysWithProof / 365) with proof: \(all.pulses) pulses, \(all.closings) closings by the hub",
            "Ordinary houses: \(Self.tenths(ordinary.years)) years; \(Self.arrivals(ordinary))",
            "Crowded houses: \(Self.tenths(crowded.years)) years; \(Self.arrivals(crowded))",
        ]
        if Double(ordinary.openedInTime) < 0.98 * Double(ordinary.toldInTime) {
            failures.append("only \(ordinary.openedInTime) of \(ordinary.toldInTime) told in time opened it")
        }
        for finding in Finding.allCases { judge(finding, ordinary: ordinary, crowded: crowded) }
        for kind in Set(tallies.flatMap(\.kinds)).sorted() {
            let houses = tallies.filter { $0.kinds.contains(kind) }
            let tally = Tally(sumOf: houses)
            lines.append(
                "\(kind): \(Self.percent(tally.days, of: all.days)) of the years, \(Self.percent(tally.pulses, of: all.pulses)) of the pulses; "
                    + "in ordinary houses, \(Self.arrivals(Tally(sumOf: houses.filter { !$0.isCrowded })))")
        }
    }

    private mutating func judge(_ finding: Finding, ordinary: Tally, crowded: Tally) {
        let usual = ordinary.findings.filter { $0.finding == finding }
        let cases = usual + crowded.findings.filter { $0.finding == finding }
        let examples = cases.prefix(finding.isHazard ? 1 : 10).map { "; seed \($0.seed) at \(World.date($0.time))" }
        lines.append(
            "\(usual.count) + \(cases.count - usual.count) crowded\t\(finding.rawValue); "
                + "\(cases.count(where: \.hasOpenSensor)) with an open sensor, \(cases.count(where: \.hasProof)) with proof"
                + examples.joined())
        // A hazard has a limit too, so that a broken rule cannot pass for one.
        let isTooMany =
            finding.isHazard ? Double(usual.count) > 5 + 2 * finding.knownRate * ordinary.years : !cases.isEmpty
        if isTooMany { failures.append("\(cases.count) × \(finding.rawValue)") }
    }

    private static func arrivals(_ tally: Tally) -> String {
        "opened for \(percent(tally.opened, of: tally.arrivals)) of \(tally.arrivals) arrivals, "
            + "\(percent(tally.openedInTime, of: tally.toldInTime)) of \(tally.toldInTime) told in time, "
            + "and \(tally.openedOnFoot) times on foot"
    }

    private static func tenths(_ number: Double) -> Double { (number * 10).rounded() / 10 }

    private static func percent(_ part: Int, of whole: Int) -> String {
        "\(tenths(100 * Double(part) / Double(max(1, whole))))%"
    }
}
