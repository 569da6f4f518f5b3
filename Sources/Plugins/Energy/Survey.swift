import HubCore

/// What a sensor measures, with the unit in which the ledger has it.
enum Quantity: String, CaseIterable, Codable, Sendable {
    case energy = "kWh"
    case power = "kW"
    case volume = "m³"

    init?(unit: String?) {
        guard let found = Self.allCases.first(where: { UnitConversion(from: unit ?? "", to: $0.rawValue) != nil })
        else { return nil }
        self = found
    }
}

/// One account of the ledger, as the house has it now.
struct Account: Codable, Equatable, Sendable {
    /// This follows an entity's id for the account of its power below 0.
    static let reverseSuffix = ":below_zero"

    var title: String
    var room: String?
    /// Nil for a meter that is recorded but counts towards nothing.
    var role: Role?
    var quantity = Quantity.energy
    /// Whether the counter may run backwards.
    var isNet = false
    /// The unit in which its amounts are shown, and for which its price is.
    var unit = "kWh"

    /// How many of `unit` make one of the ledger's.
    var scale: Double { quantity == .volume ? UnitConversion(from: quantity.rawValue, to: unit)?(1) ?? 1 : 1 }
}

/// Finds the house's meters, and decides what each counts as. Nothing is counted twice.
struct Survey: Sendable {
    /// A counter with one of these words in its id repeats a part of another, or is no use.
    private static let partWords: Set = [
        "today", "yesterday", "daily", "day", "week", "weekly", "month", "monthly", "year", "yearly", "tariff",
        "forecast",
        "remaining", "capacity", "apparent", "reactive", "peak", "average",
    ]
    private static let outwardWords: Set = [
        "returned", "return", "export", "exported", "produced", "production",
    ]

    /// The accounts by their names, which are their entities' ids.
    private(set) var accounts: [String: Account] = [:]
    private(set) var prices: [String: Price] = [:]

    static func mayBeMeter(_ entity: Entity) -> Bool {
        entity.id.domain == .sensor && Quantity(unit: entity.unit) != nil
    }

    init(_ settings: EnergySettings, candidates: [Entity], hub: Context) {
        for (id, role, price) in settings.named {
            let entity = hub.entities[id]
            let isReverse = settings.named.contains { $0.id == id && $0.role == role.opposite }
            var account = entity.map(Self.account) ?? Account(title: "\(id)")
            if entity == nil, role == .gas || role == .water { (account.quantity, account.unit) = (.volume, "m³") }
            account.role = role
            let name = "\(id)\(isReverse ? Account.reverseSuffix : "")"
            (accounts[name], prices[name]) = (account, price)
        }
        let usable = candidates.filter { !$0.isSecret }
        let counters = usable.filter(Self.isCounter)
        // A device is counted once: by the meters that are named for it, or else by its counters, or else by its power.
        let named = settings.named.compactMap { hub.entities[$0.id] }
        let metered = Set((counters + named).map(Self.owner) + counters.compactMap { $0.attributes["source"]?.string })
        let powers = usable.filter {
            Quantity(unit: $0.unit) == .power && !$0.isDerived && !metered.contains(Self.owner(of: $0))
                && !metered.contains("\($0.id)")
        }
        let claimed = Set(named.map(Self.owner))
        let free = (counters + powers).filter { accounts["\($0.id)"] == nil }
        for entity in free where Self.isCounter(entity) { accounts["\(entity.id)"] = Self.account(entity) }
        // What is worked out from other meters would count them twice. Only the integral of an unmetered power is news.
        let covered = claimed.union(counters.filter { !$0.isDerived }.map(Self.owner))
        let firstHand = free.filter { entity in
            guard entity.isDerived else { return true }
            let source = entity.attributes["source"]?.string.flatMap(EntityID.init).flatMap { hub.entities[$0] }
            return source.map { Quantity(unit: $0.unit) == .power && !covered.contains(Self.owner(of: $0)) } == true
        }
        let groups = Dictionary(grouping: firstHand.filter { !settings.excludes("\($0.id)") }, by: Self.owner)
        let found = groups.filter { !claimed.contains($0.key) }.values.flatMap(Self.counting)
        let countedRoles = Set(found.filter(Self.isCounter).map(Self.role))
        for entity in found {
            guard let role = Self.role(of: entity) else { continue }
            let hasBetter =
                settings.named.contains { $0.role == role } || !Self.isCounter(entity) && countedRoles.contains(role)
            guard role == .devices || !hasBetter else { continue }
            var account = Self.account(entity)
            account.role = role
            (accounts["\(entity.id)"], prices["\(entity.id)"]) = (account, settings.price(for: role))
        }
    }

    private static func account(_ entity: Entity) -> Account {
        let quantity = Quantity(unit: entity.unit) ?? .energy
        let volumeUnit = entity.unit.flatMap { ["gal", "ft³", "CCF", "MCF"].contains($0) ? $0 : nil } ?? "m³"
        return Account(
            title: entity.label, room: entity.area, quantity: quantity,
            isNet: entity.attributes["state_class"] == "total",
            unit: quantity == .volume ? volumeUnit : "kWh")
    }

    private static func isCounter(_ entity: Entity) -> Bool {
        let stateClass = entity.attributes["state_class"]?.string
        switch Quantity(unit: entity.unit) {
        case .energy:
            return (entity.deviceClass ?? "energy") == "energy" && stateClass != "measurement"
                && entity.unit?.includes("cal") == false
        case .volume: return ["gas", "water"].contains(entity.deviceClass ?? "") && stateClass != "measurement"
        default: return false
        }
    }

    /// Sensors without a device belong together if their ids differ only in what they measure.
    private static func owner(of entity: Entity) -> String {
        let own = entity.id.name.split(separator: "_").filter {
            !["power", "energy", "total"].contains($0) && !partWords.contains(String($0))
        }
        return entity.device.map { "device \($0.id)" } ?? "name \(own.joined(separator: "_"))"
    }

    /// The words of an entity's id, without those of its device's name.
    private static func words(of entity: Entity) -> Set<String> {
        Set(entity.id.name.split(separator: "_").map(String.init)).subtracting(
            entity.device?.name.slug?.split(separator: "_").map(String.init) ?? [])
    }

    /// Those of one device's meters that count: not today's beside the whole, and not the phases beside their sum.
    private static func counting(among all: [Entity]) -> [Entity] {
        let wholes = all.filter { words(of: $0).isDisjoint(with: partWords) }
        guard !wholes.isEmpty else {
            return all.filter { !words(of: $0).isDisjoint(with: ["today", "daily"]) && isCounter($0) }.suffix(1)
        }
        return Dictionary(grouping: wholes) { role(of: $0)?.rawValue ?? "" }.values.flatMap { like in
            let isPart = { (entity: Entity) in
                words(of: entity).contains {
                    ["phase", "a", "b", "c"].contains($0) || $0.count <= 2 && $0.last?.isNumber == true
                }
            }
            let sums = like.filter { !isPart($0) }
            return sums.isEmpty ? like : sums.min { $0.id.name.count < $1.id.name.count }.map { [$0] } ?? []
        }
    }

    private static func role(of entity: Entity) -> Role? {
        let all = Set(entity.id.name.split(separator: "_").map(String.init))
        if entity.deviceClass == "gas" || entity.deviceClass == "water" {
            return entity.deviceClass == "gas" ? .gas : .water
        }
        let isOutward = !words(of: entity).isDisjoint(with: outwardWords)
        if all.contains("grid") { return isOutward || all.contains("feed") ? .export : .grid }
        if all.contains("solar") || all.contains("pv") { return .solar }
        return isOutward || words(of: entity).contains("battery") ? nil : .devices
    }
}
