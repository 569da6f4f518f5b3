import Glibc

/// A light's colour, in one of the forms that lamps take. The conversions give Home Assistant's numbers.
///
///     light.onAction { command in
///         if let color = LightColor(in: command.data) { lamp.show(color.values) }
///         …
public struct LightColor: Codable, Equatable, Sendable {
    /// A form of colour. Each mode's name is also the trait of a light that takes it.
    public enum Mode: String, Codable, CaseIterable, Sendable {
        case colorTemp = "color_temp"
        case hs, xy, rgb, rgbw, rgbww

        var member: String { self == .colorTemp ? "color_temp_kelvin" : "\(rawValue)_color" }

        fileprivate var ranges: [ClosedRange<Double>] {
            switch self {
            case .colorTemp: [1...1_000_000]
            case .hs: [0...360, 0...100]
            case .xy: [0...1, 0...1]
            case .rgb, .rgbw, .rgbww: Array(repeating: 0...255, count: rawValue.count)
            }
        }
    }

    /// The kelvins that a lamp is taken to have if it does not say.
    public static let usualWhites = 2000.0...6535

    public let mode: Mode
    /// Kelvins; hue and saturation; x and y; or each channel from 0 to 255.
    public let values: [Double]

    /// Makes a colour, or returns nil if the numbers do not fit the mode.
    public init?(_ mode: Mode, _ values: [Double]) {
        guard values.count == mode.ranges.count, zip(mode.ranges, values).allSatisfy({ $0.contains($1) }) else {
            return nil
        }
        (self.mode, self.values) = (mode, [.hs, .xy].contains(mode) ? values : values.map { $0.rounded(.down) })
    }

    /// A white, as many lamps count it: a million divided by the kelvins.
    public init?(mireds: Double) { self.init(.colorTemp, [1_000_000 / mireds]) }

    /// The colour in the data of a light's `turn_on`, if it has one.
    public init?(in data: [String: JSON]) {
        guard let mode = Mode.allCases.first(where: { data[$0.member] != nil }) else { return nil }
        self.init(mode, data[mode.member] ?? .null)
    }

    init?(_ mode: Mode, _ json: JSON) { self.init(mode, (json.array ?? [json]).compactMap(\.number)) }

    /// The colour temperature in mireds. It has a meaning only for a white.
    public var mireds: Double { (1_000_000 / values[0]).rounded(.down) }

    var member: String { mode.member }
    var json: JSON { mode == .colorTemp ? .number(values[0]) : .array(values.map(JSON.number)) }

    /// Home Assistant's `supported_color_modes` for a light with these traits.
    public static func supportedModes(for traits: Set<String>) -> [String] {
        let colors = (Mode.allCases.map(\.rawValue) + ["white"]).filter(traits.contains).sorted()
        return colors.isEmpty ? [traits.contains("brightness") ? "brightness" : "onoff"] : colors
    }

    /// The attributes of a light that shows this colour.
    public func attributes(whites: ClosedRange<Double>) -> [String: JSON] {
        let forms =
            [self]
            + [Mode.hs, .rgb, .xy].compactMap { converted(toOneOf: [$0.rawValue], whites: whites, brightness: 255) }
        return Dictionary(forms.map { ($0.member, $0.json) } + [("color_mode", .string(mode.rawValue))]) { own, _ in own
        }
    }

    /// Red, green and blue, from 0 to 255.
    public func rgb(whites: ClosedRange<Double> = usualWhites) -> [Double] {
        switch mode {
        case .colorTemp: return Self.glow(kelvin: values[0]).map { $0.rounded(.toNearestOrEven) }
        case .hs: return Self.rgb(hue: values[0], saturation: values[1])
        case .xy: return Self.rgb(x: values[0], y: values[1])
        case .rgb: return values
        case .rgbw: return Self.scaled(values.prefix(3).map { $0 + values[3] }, like: values)
        case .rgbww:
            let cold = values[3]
            let warm = values[4]
            let white = Self.glow(warmth: cold + warm == 0 ? 0.5 : warm / (cold + warm), within: whites)
            return Self.scaled(zip(values, white).map { $0 + $1 * max(cold, warm) / 255 }, like: values)
        }
    }

    static func whites(in attributes: [String: JSON]) -> ClosedRange<Double> {
        let ends = ["min_color_temp_kelvin", "max_color_temp_kelvin"].compactMap { attributes[$0]?.number }
        return ends.count == 2 && 1 <= ends[0] && ends[0] <= ends[1] && ends[1] <= 1_000_000
            ? ends[0]...ends[1] : usualWhites
    }

    /// Converts the colour to a mode among `traits`. Returns nil for a light that has no colours and no whites.
    func converted(toOneOf traits: Set<String>, whites: ClosedRange<Double>, brightness: Double) -> LightColor? {
        let order: [Mode] =
            [mode] + (mode == .xy ? [.hs] : mode == .colorTemp ? [.rgbww, .hs] : []) + [
                .rgb, .rgbw, .rgbww, .hs, .xy, .colorTemp,
            ]
        guard let target = order.first(where: { traits.contains($0.rawValue) }) else { return nil }
        guard target != mode else { return self }
        let rgb = rgb(whites: whites)
        switch target {
        case .rgb: return LightColor(.rgb, rgb)
        case .hs: return LightColor(.hs, Self.hs(mode == .colorTemp ? Self.glow(kelvin: values[0]) : rgb))
        case .xy: return LightColor(.xy, Self.xy(rgb))
        case .rgbw:
            let white = rgb.min() ?? 0
            return LightColor(.rgbw, Self.scaled(rgb.map { $0 - white } + [white], like: rgb))
        case .rgbww where mode == .colorTemp:
            let (warmest, coldest) = Self.mireds(of: whites)
            let cold =
                warmest == coldest
                ? 0 : (warmest - min(max(mireds, coldest), warmest)) / (warmest - coldest) * brightness
            return LightColor(.rgbww, [0, 0, 0] + [cold, brightness - cold].map { $0.rounded(.toNearestOrEven) })
        case .rgbww:
            let white = Self.glow(warmth: 0.5, within: whites)
            let share = zip(rgb, white).map { $1 == 0 ? 0 : $0 / $1 }.min() ?? 0
            let level = (share * 255).rounded(.toNearestOrEven)
            return LightColor(
                .rgbww, Self.scaled(zip(rgb, white).map { max(0, $0 - $1 * share) } + [level, level], like: rgb))
        case .colorTemp:
            // McCamy's approximation.
            let point = mode == .xy ? values : Self.xy(rgb)
            let n = (point[0] - 0.332) / (0.1858 - point[1])
            let kelvin = 437 * pow(n, 3) + 3601 * n * n + 6861 * n + 5517
            return LightColor(
                .colorTemp,
                [kelvin.isFinite ? min(max(kelvin, whites.lowerBound), whites.upperBound) : whites.upperBound])
        }
    }
}

// The arithmetic.
extension LightColor {
    /// Scales `channels` so that the strongest is as strong as the strongest of `original`.
    private static func scaled(_ channels: [Double], like original: [Double]) -> [Double] {
        let peak = channels.max() ?? 0
        return channels.map { peak == 0 ? 0 : ($0 * ((original.max() ?? 0) / peak)).rounded(.toNearestOrEven) }
    }

    private static func thousandths(_ number: Double) -> Double { (number * 1000).rounded(.toNearestOrEven) / 1000 }

    private static func mireds(of whites: ClosedRange<Double>) -> (warmest: Double, coldest: Double) {
        ((1_000_000 / whites.lowerBound).rounded(.down), (1_000_000 / whites.upperBound).rounded(.down))
    }

    private static func glow(warmth: Double, within whites: ClosedRange<Double>) -> [Double] {
        let (warmest, coldest) = mireds(of: whites)
        return glow(kelvin: (1_000_000 / (coldest + warmth * (warmest - coldest))).rounded(.down))
    }

    /// Tanner Helland's fit to the colour of a black body.
    private static func glow(kelvin: Double) -> [Double] {
        let t = min(max(kelvin, 1000), 40000) / 100
        let red = t <= 66 ? 255 : 329.698727446 * pow(t - 60, -0.1332047592)
        let green = t <= 66 ? 99.4708025861 * log(t) - 161.1195681661 : 288.1221695283 * pow(t - 60, -0.0755148492)
        let blue = t >= 66 ? 255 : t <= 19 ? 0 : 138.5177312231 * log(t - 10) - 305.0447927307
        return [red, green, blue].map { min(max($0, 0), 255) }
    }

    private static func hs(_ rgb: [Double]) -> [Double] {
        let high = rgb.max() ?? 0
        let low = rgb.min() ?? 0
        guard high > low, let top = rgb.firstIndex(of: high) else { return [0, 0] }
        let sixths = Double(2 * top) + (rgb[(top + 1) % 3] - rgb[(top + 2) % 3]) / (high - low)
        return [thousandths((sixths < 0 ? sixths + 6 : sixths) * 60), thousandths((high - low) / high * 100)]
    }

    private static func rgb(hue: Double, saturation: Double) -> [Double] {
        [5.0, 3, 1].map { offset in
            let k = (offset + hue / 60).truncatingRemainder(dividingBy: 6)
            return (255 * (1 - saturation / 100 * max(0, min(k, 4 - k, 1)))).rounded(.toNearestOrEven)
        }
    }

    private static func multiply(_ matrix: [[Double]], _ vector: [Double]) -> [Double] {
        matrix.map { zip($0, vector).map(*).reduce(0, +) }
    }

    /// Converts RGB to x and y, using sRGB's gamma and the wide gamut of Philips Hue.
    private static func xy(_ rgb: [Double]) -> [Double] {
        let linear = rgb.map { $0 / 255 }.map { $0 > 0.04045 ? pow(($0 + 0.055) / 1.055, 2.4) : $0 / 12.92 }
        let xyz = multiply(
            [[0.664511, 0.154324, 0.162028], [0.283881, 0.668433, 0.047685], [0.000088, 0.07231, 0.986039]], linear)
        let sum = xyz.reduce(0, +)
        return xyz.prefix(2).map { sum == 0 ? 0 : thousandths($0 / sum) }
    }

    private static func rgb(x: Double, y given: Double) -> [Double] {
        let y = max(given, 1e-11)
        let linear = multiply(
            [[1.656492, -0.354851, -0.255038], [-0.707196, 1.655397, 0.036152], [0.051713, -0.121364, 1.01153]],
            [x / y, 1, (1 - x - y) / y])
        let channels = linear.map { (value: Double) in
            max(0, value <= 0.0031308 ? 12.92 * value : 1.055 * pow(value, 1 / 2.4) - 0.055)
        }
        let peak = max(channels.max() ?? 1, 1)
        return channels.map { ($0 / peak * 255).rounded(.down) }
    }
}
