import FoundationEssentials
import HubCore

/// What has been used in some periods, by meter, by role and by room.
struct Statement: Sendable {
    /// The amounts of one meter, or of several together. A period of which nothing is known has nil.
    struct Line: Sendable {
        let name: String
        let account: Account
        var amounts: [Double?]
        var costs: [Double?]

        var total: Double? { Self.sum(amounts) }
        var cost: Double? { Self.sum(costs) }

        fileprivate static func sum(_ numbers: [Double?]) -> Double? {
            numbers.reduce(nil) { sum, number in number.map { $0 + (sum ?? 0) } ?? sum }
        }
    }

    let periods: Periods
    let currency: String?
    /// The meters that count, the largest of each role first.
    private(set) var meters: [Line] = []
    /// The meters that the house has now, and that count towards nothing.
    private(set) var uncounted: [(name: String, title: String)] = []
    /// A sentence for each named meter that cannot be counted. One that has gone and left a past is no trouble.
    let troubles: [String]

    /// A meter that has gone keeps its last role, unless the settings have others for that role or exclude it.
    init(_ periods: Periods, from ledger: Ledger, survey: Survey, settings: EnergySettings) throws(Failure) {
        (self.periods, currency) = (periods, settings.currency)
        troubles =
            survey.missing.filter { ledger.meters["\($0)"] == nil }.map { "The hub has not seen \($0)." }
            + survey.unreadable.map { "\($0) has no unit of energy, power or volume." }
        let count = periods.edges.count - 1
        var accounts = ledger.meters.mapValues(\.facts.account).filter { name, account in
            !settings.excludes(name)
                && (account.role == .devices || !settings.named.contains { $0.role == account.role })
        }
        accounts.merge(survey.accounts) { $1 }
        uncounted = survey.accounts.filter { $0.value.role == nil }.map { ($0.key, $0.value.title) }.sorted {
            $0.0 < $1.0
        }
        let counting = accounts.filter { $0.value.role != nil }.sorted(by: \.key)
        guard counting.count * count <= 1_000_000 else { throw Failure("that is over a million figures") }
        var places = [Int](repeating: -1, count: min(ledger.meters.values.map(\.id).max() ?? 0, 1 << 20) + 1)
        for (place, meter) in counting.enumerated() {
            if let id = ledger.meters[meter.key]?.id, places.indices.contains(id) { places[id] = place }
        }
        let (firstHour, periodOfHour) = periods.ofHours
        // An hour without a cost, such as one from before a price was set, is charged at the present tariffs.
        var tables: [(price: Price?, ofHours: [Double?])] = []
        let tableOf = counting.map { name, account in
            let price = survey.accounts[name] == nil ? account.role.flatMap(settings.price) : survey.prices[name]
            if let known = tables.firstIndex(where: { $0.price == price }) { return known }
            tables.append(
                (
                    price,
                    periodOfHour.indices.map { price?.scheduled(at: Double(Hour.start(of: firstHour + $0) + 1800)) }
                ))
            return tables.count - 1
        }
        let scales = counting.map(\.value.scale)
        var amounts = [Double?](repeating: nil, count: counting.count * count)
        var costs = amounts
        try ledger.forEachHour(of: firstHour / 24..<(firstHour + periodOfHour.count + 23) / 24) {
            meter, hour, millionths, cost in
            guard meter < places.count, case let place = places[meter], place >= 0,
                periodOfHour.indices.contains(hour - firstHour)
            else { return }
            let cell = place * count + periodOfHour[hour - firstHour]
            let amount = Double(millionths) / 1e6 * scales[place]
            amounts[cell] = (amounts[cell] ?? 0) + amount
            if let cost = cost.map({ Double($0) / 1e6 })
                ?? tables[tableOf[place]].ofHours[hour - firstHour].map({ $0 * amount })
            {
                costs[cell] = (costs[cell] ?? 0) + cost
            }
        }
        let namesakes = Dictionary(grouping: counting, by: \.value.title)
        for (place, (name, given)) in counting.enumerated() {
            var account = given
            if namesakes[account.title]?.count != 1 { account.title += " (\(name))" }
            let cells = place * count..<(place + 1) * count
            let line = Line(name: name, account: account, amounts: Array(amounts[cells]), costs: Array(costs[cells]))
            if survey.accounts[name] != nil || line.total != nil { meters.append(line) }
        }
        let sizes = meters.map { $0.total ?? 0 }
        meters = meters.indices.sorted { sizes[$0] > sizes[$1] }.map { meters[$0] }
    }

    var hasGrid: Bool { meters.contains { $0.account.role == .grid } }

    /// A line for each role that has meters, and then for the house's use of electricity and what no device explains of it.
    var totals: [Line] {
        var lines = Role.allCases.compactMap { role in
            sum(role.rawValue, role.title, of: meters.filter { $0.account.role == role }.map { ($0, 1) })
        }
        let flows = lines.compactMap { line in
            line.account.role.flatMap { $0.shareOfUse == 0 ? nil : (line, $0.shareOfUse) }
        }
        let devices = lines.filter { $0.account.role == .devices }
        // The devices may leave much out, or one of them may hold the others, so their sum is not called the house's.
        let title = hasGrid ? "The house's use" : "Sum of the devices"
        guard let use = sum("use", title, of: hasGrid ? flows : devices.map { ($0, 1) }) else {
            return lines
        }
        lines.insert(use, at: 0)
        if hasGrid, !devices.isEmpty, var rest = sum("rest", "Not by any device", of: [(use, 1), (devices[0], -1)]) {
            rest.amounts = rest.amounts.map { $0.map { max(0, $0) } }
            rest.costs = rest.costs.map { _ in nil }
            lines.append(rest)
        }
        return lines
    }

    var rooms: [Line] {
        let groups = Dictionary(grouping: meters.filter { $0.account.role == .devices && $0.account.unit == "kWh" }) {
            $0.account.room ?? ""
        }
        return groups.sorted(by: \.key).compactMap {
            sum($0, $0.isEmpty ? "Not in a room" : $0, of: $1.map { ($0, 1) })
        }
        .sorted { $0.total ?? 0 > $1.total ?? 0 }
    }

    /// Lines in a unit that cannot be converted to the first one's are left out of the amounts.
    private func sum(_ name: String, _ title: String, of parts: [(line: Line, factor: Double)]) -> Line? {
        guard let first = parts.first?.line else { return nil }
        let unit = first.account.role == .devices ? "kWh" : first.account.unit
        let account = Account(title: title, role: Role(rawValue: name), unit: unit)
        var total = Line(
            name: name, account: account, amounts: first.amounts.map { _ in nil }, costs: first.costs.map { _ in nil })
        for (line, factor) in parts {
            guard let scale = UnitConversion(from: line.account.unit, to: unit)?(1) else { continue }
            for index in line.amounts.indices {
                if let amount = line.amounts[index] {
                    total.amounts[index] = (total.amounts[index] ?? 0) + amount * factor * scale
                }
                if let cost = line.costs[index] { total.costs[index] = (total.costs[index] ?? 0) + cost * factor }
            }
        }
        return total
    }
}
