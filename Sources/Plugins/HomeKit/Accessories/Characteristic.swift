import HubCore

/// One value of an accessory, such as a door's target. To HomeKit even a flag or a state is a number.
struct Characteristic {
    /// The raw value is the number in Apple's UUID for the characteristic.
    enum Kind: Int {
        case brightness = 0x08
        case coolingThreshold = 0x0D
        case doorState, heatingState, humidity, temperature
        case heatingThreshold, hue
        case lockState = 0x1D
        case lockTarget
        case motion = 0x22
        case obstruction = 0x24
        case on
        case speed = 0x29
        case saturation = 0x2F
        case doorTarget = 0x32
        case heatingTarget
        case temperatureTarget = 0x35
        case temperatureUnit
        case carbonMonoxide = 0x69
        case contact, illuminance
        case position = 0x6D
        case leak = 0x70
        case occupancy, positionState
        case smoke = 0x76
        case positionTarget = 0x7C
        case active = 0xB0
        case colorTemperature = 0xCE
    }

    let kind: Kind
    var range: ClosedRange<Double>
    var step: Double
    /// The allowed values, or nil if all of `range` is allowed.
    var choices: [Double]?
    /// What an event says once the value is no longer known, since an event cannot say "No Response".
    var whileUnknown: Double?
    /// Returns the current value, or nil while it is not known.
    private let read: () -> Double?

    init(
        _ kind: Kind, in range: ClosedRange<Double>? = nil, step: Double? = nil, choices: [Double]? = nil,
        whileUnknown: Double? = nil, read: @escaping () -> Double?
    ) {
        (self.kind, self.range, self.step) = (kind, range ?? kind.form.range, step ?? kind.form.step)
        self.choices = choices
        self.whileUnknown = whileUnknown
        self.read = read
    }

    /// The characteristic's number within its accessory. It follows from the kind, so it never changes.
    var id: Int { 0x100 + kind.rawValue }

    /// The value, brought within the range, since the Home app drops a whole bridge for one value outside it.
    var value: Double? {
        read().map {
            min(
                max(kind.form.format == "float" ? ($0 * 100).rounded() / 100 : $0.rounded(), range.lowerBound),
                range.upperBound)
        }
    }

    func takes(_ value: Double) -> Bool {
        range.contains(value) && choices?.contains(value) != false
            && (kind.form.format == "float" || value == value.rounded())
    }

    var description: [String: JSON] {
        var members: [String: JSON] = [
            "iid": .number(Double(id)), "type": .string(String(kind.rawValue, radix: 16, uppercase: true)),
            "format": .string(kind.form.format), "perms": kind.isWritable ? ["pr", "pw", "ev"] : ["pr", "ev"],
        ]
        guard kind.form.format != "bool" else { return members }
        (members["minValue"], members["maxValue"]) = (.number(range.lowerBound), .number(range.upperBound))
        members["minStep"] = step > 0 ? .number(step) : nil
        members["unit"] = kind.form.unit.map(JSON.string)
        members["valid-values"] = choices.map { .array($0.map(JSON.number)) }
        return members
    }
}

extension Characteristic.Kind {
    var isWritable: Bool {
        [
            .brightness, .coolingThreshold, .heatingThreshold, .hue, .lockTarget, .on, .speed, .saturation, .doorTarget,
            .heatingTarget, .temperatureTarget, .temperatureUnit, .positionTarget, .active, .colorTemperature,
        ].contains(self)
    }

    fileprivate var form: (format: String, range: ClosedRange<Double>, step: Double, unit: String?) {
        switch self {
        case .on, .motion, .obstruction: ("bool", 0...1, 1, nil)
        case .doorTarget, .lockTarget, .temperatureUnit, .carbonMonoxide, .contact, .leak, .occupancy, .smoke, .active:
            ("uint8", 0...1, 1, nil)
        case .heatingState, .positionState: ("uint8", 0...2, 1, nil)
        case .heatingTarget, .lockState: ("uint8", 0...3, 1, nil)
        case .doorState: ("uint8", 0...4, 1, nil)
        case .position, .positionTarget: ("uint8", 0...100, 1, "percentage")
        case .brightness: ("int", 0...100, 1, "percentage")
        case .humidity, .saturation, .speed: ("float", 0...100, 1, "percentage")
        case .hue: ("float", 0...360, 1, "arcdegrees")
        case .colorTemperature: ("uint32", 140...500, 1, nil)
        case .illuminance: ("float", 0.0001...100_000, 0, "lux")
        case .temperature: ("float", -100...200, 0.1, "celsius")
        case .temperatureTarget, .coolingThreshold, .heatingThreshold: ("float", 10...38, 0.1, "celsius")
        }
    }
}
