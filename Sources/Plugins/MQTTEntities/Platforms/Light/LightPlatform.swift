import Drivers
import HubCore
import Templates

enum LightPlatform: Platform {
    static let domain = "light"

    static func usualName(_ settings: Settings) -> String? {
        ["json": "MQTT JSON Light", "template": "MQTT Template Light"][settings.text("schema", "").lowercased()]
            ?? "MQTT LightEntity"
    }

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        switch settings.value("schema", .word("basic", "default", "json", "template"), default: "basic") {
        case "json": JSONLight.wire(wiring, settings)
        case "template": TemplateLight.wire(wiring, settings)
        default: BasicLight.wire(wiring, settings)
        }
        wiring.allow("toggle")
        wiring.wired.remembersState = !settings.has("state_topic")
    }
}

/// What the three schemas have in common: a light's abilities, and how it was last seen.
final class Bulb {
    let abilities: LightAbilities
    private(set) var state = LightState()
    private var attributes: [String: JSON]
    /// Whether the device counts whites in kelvins. Otherwise it counts them in mireds.
    private let usesKelvin: Bool

    /// Any kind of colour implies a brightness.
    init(_ traits: Set<String>, _ wiring: Wiring, _ settings: Settings) {
        let hasColor = LightColor.Mode.allCases.contains { traits.contains($0.rawValue) }
        var abilities = LightAbilities(traits.union(hasColor ? ["brightness"] : []))
        func kelvins(_ mireds: String, _ kelvin: String, _ usual: Double) -> Double {
            let given = settings.value(kelvin, .number(0...1e6), default: usual)
            return max(
                1, settings.optional(mireds, .number(0...1e6)).flatMap { LightColor(mireds: $0)?.values[0] } ?? given)
        }
        let ends = [
            kelvins("max_mireds", "min_kelvin", LightColor.usualWhites.lowerBound),
            kelvins("min_mireds", "max_kelvin", LightColor.usualWhites.upperBound),
        ].sorted()
        abilities.whites = ends[0]...ends[1]
        abilities.effects = settings.words("effect_list")
        self.abilities = abilities
        usesKelvin = settings.flag("color_temp_kelvin")
        attributes = state.attributes(for: abilities)
        wiring.wired.attributes = attributes
        wiring.describe { [all = abilities.traits] in
            ($0.traits, $0.range) = (all, all.contains("brightness") ? 0...100 : nil)
        }
    }

    /// `isWhite` says that the light is in its white mode, which has no colour.
    func show(_ news: LightState, isWhite: Bool = false, on light: MQTTEntity) {
        let before = state
        state.update(with: news)
        if isWhite { state.color = nil }
        if let isOn = news.isOn { light.state = isOn ? "on" : "off" }
        // Most reports only switch the light, and converting its colour is most of a report's work.
        let looksTheSame =
            (before.brightness, before.color, before.effect) == (state.brightness, state.color, state.effect)
        if !looksTheSame { attributes = state.attributes(for: abilities) }
        light.attributes = attributes
    }

    func white(_ number: Double?) -> LightColor? {
        number.flatMap { usesKelvin ? LightColor(.colorTemp, [$0]) : LightColor(mireds: $0) }
    }

    func number(for white: LightColor) -> Double { usesKelvin ? white.values[0] : white.mireds }
}

extension LightOrder {
    /// Reads an order that may also have `white`, which is a brightness in the light's white mode.
    init(withWhite command: Command) {
        self.init(command)
        if let white = command["white"].number { state.brightness = Int(white) }
    }
}

extension LightColor.Mode {
    /// The names of the mode's numbers, as a light's templates see them.
    var channels: [String] {
        switch self {
        case .colorTemp: []
        case .hs: ["hue", "sat"]
        case .xy: ["x", "y"]
        case .rgb: ["red", "green", "blue"]
        case .rgbw: ["red", "green", "blue", "white"]
        case .rgbww: ["red", "green", "blue", "cold_white", "warm_white"]
        }
    }

    var isChannelled: Bool { channels.count > 2 }
}
