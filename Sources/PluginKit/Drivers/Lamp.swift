import HubCore

/// A light that does more than on and off, or that says what it is doing.
public protocol Lamp: Output {
    var abilities: LightAbilities { get }
    /// Whether the lamp reports when it is switched by other means. If so, the hub never repeats an order that has
    /// reached it.
    var reports: Bool { get }
    /// The driver calls this with each report of the lamp.
    var onReport: (LightState) -> Void { get set }

    /// Carries out an order, which holds only what the lamp's abilities allow.
    func show(_ order: LightOrder)
}

/// What a light can do.
public struct LightAbilities {
    /// The light's traits, from those of the domain `light`.
    public var traits: Set<String>
    /// The range of whites that the light can show, in kelvins.
    public var whites = LightColor.usualWhites
    public var effects: [String] = []

    public init(_ traits: Set<String> = []) { self.traits = traits }

    fileprivate var modes: [String] { LightColor.supportedModes(for: traits) }

    /// The abilities as attributes of an entity, in Home Assistant's form.
    var attributes: [String: JSON] {
        var attributes: [String: JSON] = ["supported_color_modes": .array(modes.map(JSON.string))]
        if !effects.isEmpty { attributes["effect_list"] = .array(effects.map(JSON.string)) }
        if traits.contains("color_temp") || traits.contains("rgbww") {
            attributes["min_color_temp_kelvin"] = .number(whites.lowerBound)
            attributes["max_color_temp_kelvin"] = .number(whites.upperBound)
        }
        return attributes
    }
}

/// How a light is, or is to be. Nil is what is not known, or is to stay as it is.
public struct LightState: Equatable {
    public var isOn: Bool?
    /// The brightness, from 1 to 255.
    public var brightness: Int?
    public var color: LightColor?
    public var effect: String?

    public init(isOn: Bool? = nil, brightness: Int? = nil, color: LightColor? = nil, effect: String? = nil) {
        self.isOn = isOn
        self.brightness = brightness
        self.color = color
        self.effect = effect
    }

    /// A device's brightness of up to `scale`, as one from 1 to 255. Nil for 0, which lamps say while they are off.
    public static func brightness(_ level: Double?, of scale: Double) -> Int? {
        level.flatMap { $0 > 0 ? Int(min(max(($0 * 255 / scale).rounded(.toNearestOrEven), 1), 255)) : nil }
    }

    /// Returns the brightness for a device that counts from 1 to `scale`.
    public func level(of scale: Double) -> Double? {
        brightness.map { max(1, (Double($0) * scale / 255).rounded(.toNearestOrEven)) }
    }

    /// Takes over all that `newer` knows.
    public mutating func update(with newer: LightState) {
        self = LightState(
            isOn: newer.isOn ?? isOn, brightness: newer.brightness ?? brightness, color: newer.color ?? color,
            effect: newer.effect ?? effect)
    }

    /// Returns the attributes of the light's entity. `brightness` is in per cent, and templates see `brightness_255` in
    /// its place.
    public func attributes(for abilities: LightAbilities) -> [String: JSON] {
        var attributes = abilities.attributes.merging(color?.attributes(whites: abilities.whites) ?? [:]) { $1 }
        if color == nil, let plain = ["white", "brightness", "onoff"].first(where: abilities.modes.contains) {
            attributes["color_mode"] = .string(plain)
        }
        if abilities.traits.contains("brightness") {
            attributes["brightness"] = level(of: 100).map(JSON.number)
            attributes["brightness_255"] = level(of: 255).map(JSON.number)
        }
        attributes["effect"] = effect.map(JSON.string)
        return attributes
    }
}

/// What a light is told.
public struct LightOrder {
    public var state: LightState
    /// How long the change takes, in seconds.
    public var transition: Double?
    /// The kind of flash: `short` or `long`.
    public var flash: String?

    public init(_ state: LightState) { self.state = state }

    /// Makes the order from a light's `turn_on` or `turn_off` command.
    public init(_ command: Command) {
        state = LightState(
            isOn: command.name == "turn_on", brightness: command["brightness"].number.map { Int($0) },
            color: LightColor(in: command.data), effect: command["effect"].string)
        (transition, flash) = (command["transition"].number, command["flash"].string)
    }
}
