import Glibc

/// Converts between two units of temperature, power, energy, pressure, speed, length or volume.
///
///     UnitConversion(from: "°C", to: "°F")?(20)  // 68
public struct UnitConversion: Sendable {
    /// The size of each unit in its quantity's first unit. The names are Home Assistant's.
    private static let quantities: [KeyValuePairs<String, Double>] = [
        ["K": 1, "°C": 1, "°F": 5 / 9],
        ["W": 1, "mW": 1e-3, "kW": 1e3, "MW": 1e6, "GW": 1e9, "TW": 1e12, "BTU/h": 0.29307107],
        [
            "J": 1, "kJ": 1e3, "MJ": 1e6, "GJ": 1e9, "mWh": 3.6, "Wh": 3600, "kWh": 3.6e6, "MWh": 3.6e9, "GWh": 3.6e12,
            "TWh": 3.6e15, "cal": 4.184, "kcal": 4184, "Mcal": 4.184e6, "Gcal": 4.184e9, "thm": 105_480_400,
        ],
        [
            "Pa": 1, "mPa": 1e-3, "hPa": 100, "kPa": 1e3, "mbar": 100, "cbar": 1e3, "bar": 1e5, "atm": 101_325,
            "mmHg": 133.322387415, "inHg": 3386.388640341, "inH₂O": 249.0889083333, "psi": 6894.757,
        ],
        [
            "m/s": 1, "mm/s": 1e-3, "m/min": 1 / 60, "km/h": 1 / 3.6, "mph": 0.44704, "kn": 1852 / 3600, "ft/s": 0.3048,
            "in/s": 0.0254, "mm/h": 1e-3 / 3600, "mm/d": 1e-3 / 86400, "in/h": 0.0254 / 3600, "in/d": 0.0254 / 86400,
        ],
        [
            "m": 1, "mm": 1e-3, "cm": 0.01, "km": 1e3, "in": 0.0254, "ft": 0.3048, "yd": 0.9144, "mi": 1609.344,
            "nmi": 1852,
        ],
        [
            "L": 1, "mL": 1e-3, "m³": 1e3, "gal": 3.785411784, "fl. oz.": 3.785411784 / 128, "ft³": 28.316846592,
            "CCF": 2831.6846592, "MCF": 28316.846592,
        ],
    ]
    /// What each scale of temperature reads where water freezes.
    private static let freezingPoints = ["K": 273.15, "°F": 32]

    public let from: String
    public let to: String
    private let factor: Double
    private let zeros: (from: Double, to: Double)

    /// Returns nil unless both units measure the same quantity, or are the same.
    public init?(from: String, to: String) {
        let factors = Self.quantities.lazy.compactMap { units in
            units.first { $0.key == from }.flatMap { own in units.first { $0.key == to }.map { own.value / $0.value } }
        }
        guard let factor = from == to ? 1 : factors.first else { return nil }
        self.init(from: from, to: to, factor: factor)
    }

    private init(from: String, to: String, factor: Double) {
        self.from = from
        self.to = to
        self.factor = factor
        zeros = (Self.freezingPoints[from] ?? 0, Self.freezingPoints[to] ?? 0)
    }

    /// The units into which a unit can be converted, with itself among them.
    public static func units(like unit: String) -> [String] {
        quantities.first { $0.contains { $0.key == unit } }?.map(\.key) ?? [unit]
    }

    public var inverse: UnitConversion { UnitConversion(from: to, to: from, factor: 1 / factor) }

    /// Converts a number. The result has twelve digits, so that 20 °C is 68 °F and not a hair beside it.
    public func callAsFunction(_ number: Double) -> Double {
        from == to ? number : ((number - zeros.from) * factor + zeros.to).withoutNoise
    }

    /// Converts a state. The result has a decimal point, as in Home Assistant. It is nil if either is no finite number.
    public func callAsFunction(state: String) -> String? {
        Double(state).map { self($0) }.flatMap { $0.isFinite ? "\($0)" : nil }
    }

    /// The decimals that show a converted number as exactly as `decimals` show the original.
    public func precision(for decimals: Int) -> Int {
        max(0, decimals + Int((log10(1 / factor) + 1e-9).rounded(.down)))
    }
}

extension Format<Int> {
    /// The decimals with which a reading is shown.
    public static var precision: Format { .integer(0...12) }
}

extension Format<String> {
    /// A unit into which `unit` can be converted.
    public static func unit(like unit: String?) -> Format {
        Format(example: "kW", placeholder: unit ?? "") { text throws(BadValue) in
            guard let unit else { throw BadValue("has nothing to be converted from", fix: "Add unit_of_measurement") }
            guard UnitConversion(from: unit, to: text) != nil else {
                let others = UnitConversion.units(like: unit)
                throw BadValue(
                    "cannot be made from \(unit)",
                    fix: others.count > 1
                        ? "Write one of \(others.joined(separator: ", "))"
                        : "Write unit_of_measurement as docs/units.md has it, such as °F")
            }
            return text
        }
    }
}
