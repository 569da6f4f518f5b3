import Glibc
import HubCore

/// What a meter's amounts count as. Each is also the key that names such meters.
enum Role: String, CaseIterable, Codable, Sendable {
    case grid, export, solar
    case batteryIn = "battery_in"
    case batteryOut = "battery_out"
    case gas, water, devices

    var title: String {
        switch self {
        case .grid: "From the grid"
        case .export: "To the grid"
        case .solar: "Solar"
        case .batteryIn: "Into the battery"
        case .batteryOut: "From the battery"
        case .gas: "Gas"
        case .water: "Water"
        case .devices: "Devices"
        }
    }

    /// How it counts towards the house's use of electricity.
    var shareOfUse: Double { [.grid: 1, .solar: 1, .batteryOut: 1, .export: -1, .batteryIn: -1][self] ?? 0 }

    /// A power that is named in both roles flows this way while it is below 0.
    var opposite: Role? { [.export: .grid, .batteryIn: .batteryOut][self] }

    fileprivate var priceKey: String? {
        [.grid: "price", .devices: "price", .export: "export_price", .gas: "gas_price", .water: "water_price"][self]
    }
}

/// The section `energy`.
struct EnergySettings: Sendable {
    static let help = [
        "grid": "The meters for what is taken from the grid.", "export": "Those for what is fed into it.",
        "solar": "Those for what the panels make.", "battery_in": "Those for what goes into a battery.",
        "battery_out": "Those for what comes out of it.", "gas": "The gas meters.", "water": "The water meters.",
        "devices": "Further devices, besides those that the hub finds.", "meter": "A counter or a power.",
        "price": "Of a kWh: a number, an entity, or a list of tariffs. Beside `meter` it is for that one.",
        "hours": "When a tariff holds, such as `mon-fri 07:00-20:00`.", "export_price": "What a kWh earns.",
        "gas_price": "Of a unit of gas.", "water_price": "Of a unit of water.", "currency": "Its name or sign.",
        "exclude": "Entity ids that the hub is not to count by itself. `*` stands for any text.",
    ]

    let currency: String?
    private(set) var named: [(id: EntityID, role: Role, price: Price?)] = []
    private var prices: [Role: Price] = [:]
    private let excluded: [String]

    init(_ config: Config, hub: Context) {
        currency = config.optional("currency", .line)
        excluded = config.list("exclude", .line)
        for role in Role.allCases {
            prices[role] = role == .devices ? prices[.grid] : role.priceKey.flatMap { Price(config, $0) }
            for entry in config.sections(role.rawValue, shorthand: "meter") {
                let id = entry.value("meter", Self.meter)
                if named.contains(where: { $0.id == id && $0.role != role.opposite && $0.role.opposite != role }) {
                    entry.fault("meter", "it is named twice", fix: "Keep one")
                }
                named.append((id, role, Price(entry, "price") ?? prices[role]))
                // A meter that has gone still has its past, so an unknown one is no fault.
                hub.onceAllDeclared {
                    guard let entity = hub.entities[id] else {
                        let near = id.nearest(of: hub.entities.all.map(\.id.description))
                        return entry.note(
                            "meter", "the hub has not yet seen \(id)",
                            fix: near.map { "Write \($0)" } ?? "It counts once it appears")
                    }
                    guard let unit = entity.unit, Quantity(unit: unit) == nil else { return }
                    entry.fault(
                        "meter", "\(unit) is no unit of energy, power or volume", fix: "Name a meter in kWh, W or m³")
                }
            }
        }
        prices[.devices] = prices[.devices] ?? named.first { $0.role == .grid }?.price
    }

    func price(for role: Role) -> Price? { prices[role] }

    func excludes(_ id: String) -> Bool { excluded.contains { fnmatch($0, id, 0) == 0 } }

    private static var meter: Format<EntityID> {
        Format(example: "sensor.grid_energy", placeholder: EntityID(.sensor, "")) { text throws(BadValue) in
            guard let id = EntityID(text), id.isWellFormed, id.domain == .sensor else {
                throw BadValue("is no sensor", fix: "Write one like sensor.grid_energy")
            }
            return id
        }
    }
}
