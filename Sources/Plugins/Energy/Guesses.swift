import HubCore

/// What a meter's id tells of it, where the owner has not said what it is.
enum Guesses {
    /// A meter with one of these words repeats a part of another, or is no use.
    private static let partWords = words(
        """
        today yesterday daily day week weekly month monthly year yearly tariff session last previousvalue start now
        forecast remaining capacity apparent reactive peak average mean overpower balance balanced
        """)
    /// `eait` is what a French meter calls its export.
    private static let outwardWords = words("returned return export exported produced production reverse output eait")
    /// These tell what is measured, and not which channel.
    private static let measureWords = outwardWords.union(
        words(
            """
            energy power total all active forward import imported consumed consumption electric electricity meter value
            kwh wh kw w
            """))
    /// These may follow `solar` or `grid` in the id of a meter that is what it says.
    private static let plantWords = words(
        """
        solar pv grid inverter panel panels array string roof balcony plug north east south west phase yield generation
        generated feed in out lifetime
        """)
    /// These name the meter at the house's connection.
    private static let mainsWords = words("main mains p1 dsmr linky smartmeter")
    /// These may stand beside such a name. `east` is what a French meter calls its import.
    private static let besideMainsWords = measureWords.union(partWords).union(words("smart phase usage east"))
    /// These name a meter of all that the house uses, which is the grid's only if the house makes nothing itself.
    private static let houseWords = words("house home household whole")

    /// Sensors without a device belong together if their ids differ only in what they measure.
    static func owner(of entity: Entity) -> String {
        entity.device.map { "device \($0.id)" } ?? "name \(subject(of: entity).joined(separator: "_"))"
    }

    /// Those of one device's meters that count: not today's beside the whole, and not the phases beside their sum.
    static func counting(among all: [Entity]) -> [Entity] {
        // A French meter has the tariffs easf01 and easd01 beside its whole.
        let wholes = all.filter {
            !ownWords(of: $0).contains { partWords.contains($0) || $0.hasPrefix("easf") || $0.hasPrefix("easd") }
        }
        guard !wholes.isEmpty else {
            return all.filter { !ownWords(of: $0).isDisjoint(with: ["today", "daily"]) && Survey.isCounter($0) }
                .suffix(1)
        }
        return Dictionary(grouping: wholes, by: role).values.flatMap { like in
            let ids = like.map(words(in:))
            let shared = ids[0].indices.prefix { index in ids.allSatisfy { $0.dropFirst(index).first == ids[0][index] }
            }
            let channels = Dictionary(grouping: like) {
                Set(words(in: $0).dropFirst(shared.count)).subtracting(measureWords)
            }
            return channels.filter { channel, _ in !channels.keys.contains { $0.isStrictSubset(of: channel) } }
                .compactMap { $0.value.min { $0.id.name.count < $1.id.name.count } }
        }
    }

    /// Nil stands for a meter that is no use of the house's, and for one whose id can be read in two ways.
    static func role(of entity: Entity) -> Role? {
        if entity.deviceClass == "gas" { return .gas }
        if entity.deviceClass == "water" { return .water }
        let (all, own) = (words(in: entity), ownWords(of: entity))
        let isOutward = !own.isDisjoint(with: outwardWords)
        guard let place = all.firstIndex(where: ["grid", "solar", "pv"].contains) else {
            if isWholeHouse(entity) { return !isOutward ? .grid : houseWords.isDisjoint(with: all) ? .export : nil }
            return isOutward || !own.isDisjoint(with: ["battery", "heat"]) ? nil : .devices
        }
        // A solar lamp is no panel.
        let isPlain = all[place...].allSatisfy {
            $0.count <= 2 || plantWords.contains($0) || measureWords.contains($0) || partWords.contains($0)
        }
        guard isPlain else { return nil }
        return !all.contains("grid") ? .solar : isOutward || all.contains("feed") ? .export : .grid
    }

    /// Leaves out each meter of the whole house that would count what another does, or what the panels make.
    static func withoutSecondMains(_ found: [Entity], namedRoles: [Role]) -> [Entity] {
        var kept = found.filter { !isWholeHouse($0) }
        let roles = namedRoles + kept.compactMap(role)
        let makesItsOwn = roles.contains(.solar) || roles.contains(.batteryOut)
        func measuresUse(_ entity: Entity) -> Bool { !houseWords.isDisjoint(with: words(in: entity)) }
        let usable = found.filter { isWholeHouse($0) && !(makesItsOwn && measuresUse($0)) }
        for (role, like) in Dictionary(grouping: usable, by: role) where !roles.contains(where: { $0 == role }) {
            let best = like.min { one, other in
                (Survey.isCounter(one) ? 0 : 1, measuresUse(one) ? 1 : 0, one.id.name)
                    < (Survey.isCounter(other) ? 0 : 1, measuresUse(other) ? 1 : 0, other.id.name)
            }
            guard let best else { continue }
            kept += counting(
                among: like.filter {
                    meter(of: $0) == meter(of: best) && Survey.isCounter($0) == Survey.isCounter(best)
                })
        }
        return kept
    }

    /// Whether the id names the electricity of the whole house and nothing else, as `home_office_power` does not.
    private static func isWholeHouse(_ entity: Entity) -> Bool {
        let all = Set(words(in: entity))
        let names = all.intersection(mainsWords.union(houseWords))
        let isUtilitys = all.contains("meter") && !all.isDisjoint(with: ["smart", "electricity"])
        return Quantity(unit: entity.unit) != .volume && entity.deviceClass != "gas"
            && (isUtilitys || !names.isEmpty)
            && all.subtracting(names).allSatisfy { isPhaseOrTariff($0) || besideMainsWords.contains($0) }
    }

    /// The phases and tariffs of one meter belong together, also where they have no device to show it.
    private static func meter(of entity: Entity) -> String {
        entity.device != nil
            ? owner(of: entity) : subject(of: entity).filter { !isPhaseOrTariff($0) }.joined(separator: "_")
    }

    /// The words of an entity's id that say what it is a meter of.
    private static func subject(of entity: Entity) -> [String] {
        words(in: entity).filter { !["power", "energy", "total"].contains($0) && !partWords.contains($0) }
    }

    /// Two letters alone more often name an appliance, as `pc` and `tv` do. German and French tariffs are the exception.
    private static func isPhaseOrTariff(_ word: String) -> Bool {
        word.count == 1 || word.count == 2 && word.last?.isNumber == true || ["ht", "nt", "hp", "hc"].contains(word)
    }

    private static func words(in entity: Entity) -> [String] { entity.id.name.split(separator: "_").map(String.init) }

    /// The words of an entity's id, without those of its device's name.
    private static func ownWords(of entity: Entity) -> Set<String> {
        Set(words(in: entity)).subtracting(entity.device?.name.slug?.split(separator: "_").map(String.init) ?? [])
    }

    private static func words(_ text: String) -> Set<String> {
        Set(text.split(whereSeparator: \.isWhitespace).map(String.init))
    }
}
