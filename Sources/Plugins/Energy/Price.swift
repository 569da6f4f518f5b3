import FoundationEssentials
import HubCore
import Services

/// What a kWh, or a unit of gas or water, costs.
enum Price: Sendable, Equatable {
    struct Tariff: Sendable, Equatable {
        let hours: [WeeklyWindow]
        let price: Double
    }

    /// The first tariff whose hours fit counts. A fixed price is one tariff without hours.
    case tariffs([Tariff])
    case entity(EntityID)

    /// What an entity's unit starts with if it gives hundredths of the currency.
    private static let cents = ["c", "ct", "cent", "cents", "¢", "p", "öre", "øre", "gr", "rp", "snt"]

    init?(_ config: Config, _ key: String) {
        guard config.has(key) else { return nil }
        let number = Format.number(-1e6...1e6)
        guard let text = config.node[key]?.value.text else {
            let tariffs = config.sections(key).map {
                Tariff(hours: $0.list("hours", WeeklyWindow.format), price: $0.value("price", number))
            }
            if tariffs.dropLast().contains(where: \.hours.isEmpty) {
                config.fault(
                    key, "the first tariff that fits counts, and one without hours always fits",
                    fix: "Put that one last")
            } else if tariffs.last?.hours.isEmpty != true {
                config.fault(key, "it has no price for the other hours", fix: "End it with one like {price: 0.25}")
            }
            self = .tariffs(tariffs)
            return
        }
        if text.first?.isLetter == true, text.includes("."), let id = config.entities(key).first {
            self = .entity(id)
        } else {
            self = .tariffs([Tariff(hours: [], price: config.value(key, number))])
        }
    }

    /// The price at a time, if it follows from the time alone.
    func scheduled(at time: Double) -> Double? {
        guard case .tariffs(let tariffs) = self else { return nil }
        return tariffs.first { $0.hours.isEmpty || $0.hours.allow(Date(timeIntervalSince1970: time)) }?.price
    }

    /// The entity's price for one `unit`, if it has one now. A unit such as `ct/kWh` or `EUR/MWh` is converted.
    func present(per unit: String, in hub: Context) -> Double? {
        guard case .entity(let id) = self, let entity = hub.entities[id], let number = entity.reading, !entity.isSecret
        else { return nil }
        let parts = (entity.unit ?? "").split(separator: "/").map(\.trimmed)
        guard parts.count == 2 else { return number }
        let isCents = Self.cents.contains(parts[0].lowercased()) || parts[0] == "GBp"
        return number * (UnitConversion(from: unit, to: parts[1])?(1) ?? 1) / (isCents ? 100 : 1)
    }
}
