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
    /// The accounts by their names, which are their entities' ids.
    private(set) var accounts: [String: Account] = [:]
    private(set) var prices: [String: Price] = [:]
    /// The named meters that the hub does not have, and those in a unit that it cannot count.
    private(set) var missing: [EntityID] = []
    private(set) var unreadable: [EntityID] = []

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
            if !isReverse, entity == nil { missing.append(id) }
            if !isReverse, entity.map(Self.mayBeMeter) == false { unreadable.append(id) }
        }
        let usable = candidates.filter { !$0.isSecret }
        let counters = usable.filter(Self.isCounter)
        // A device is counted once: by the meters that are named for it, or else by its counters, or else by its power.
        let named = settings.named.compactMap { hub.entities[$0.id] }
        let metered = Set(
            (counters + named).map(Guesses.owner) + counters.compactMap { $0.attributes["source"]?.string })
        let powers = usable.filter {
            Quantity(unit: $0.unit) == .power && !$0.isDerived && !metered.contains(Guesses.owner(of: $0))
                && !metered.contains("\($0.id)")
        }
        let claimed = Set(named.map(Guesses.owner))
        let free = (counters + powers).filter { accounts["\($0.id)"] == nil }
        for entity in free { accounts["\(entity.id)"] = Self.account(entity) }
        // What is worked out from other meters would count them twice. Only the integral of an unmetered power is news.
        let covered = claimed.union(counters.filter { !$0.isDerived }.map(Guesses.owner))
        let firstHand = free.filter { entity in
            guard entity.isDerived else { return true }
            let source = entity.attributes["source"]?.string.flatMap(EntityID.init).flatMap { hub.entities[$0] }
            return source.map { Quantity(unit: $0.unit) == .power && !covered.contains(Guesses.owner(of: $0)) } == true
        }
        let groups = Dictionary(grouping: firstHand.filter { !settings.excludes("\($0.id)") }, by: Guesses.owner)
        let counting = groups.filter { !claimed.contains($0.key) }.values.flatMap(Guesses.counting)
        let found = Guesses.withoutSecondMains(
            Self.withoutValves(counting, hub: hub), namedRoles: settings.named.map(\.role))
        let countedRoles = Set(found.filter(Self.isCounter).map(Guesses.role))
        for entity in found {
            guard let role = Guesses.role(of: entity) else { continue }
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

    static func isCounter(_ entity: Entity) -> Bool {
        let stateClass = entity.attributes["state_class"]?.string
        switch Quantity(unit: entity.unit) {
        case .energy:
            return (entity.deviceClass ?? "energy") == "energy" && stateClass != "measurement"
                && entity.unit?.includes("cal") == false
        case .volume: return ["gas", "water"].contains(entity.deviceClass ?? "") && stateClass != "measurement"
        default: return false
        }
    }

    /// A watering valve's meter measures a part of what the house's own does.
    private static func withoutValves(_ found: [Entity], hub: Context) -> [Entity] {
        let water = found.filter { $0.deviceClass == "water" }
        guard water.count > 1 else { return found }
        let valves = Set(
            hub.entities.all.filter { ["switch", "valve"].contains($0.id.domain.word) }.map(Guesses.owner))
        let parts = water.filter { valves.contains(Guesses.owner(of: $0)) }.map(\.id)
        return parts.count == water.count ? found : found.filter { !parts.contains($0.id) }
    }
}
