import HubCore

/// Converts between a discovered device's temperatures and those of the house. A written entity keeps its own unit.
struct Degrees {
    let isDeviceFahrenheit: Bool
    private let isHouseFahrenheit: Bool

    init(fahrenheit: Bool?, for wired: MQTTEntity) {
        let house = wired.isDiscovered ? wired.parts.prefersFahrenheit : fahrenheit ?? false
        (isDeviceFahrenheit, isHouseFahrenheit) = (fahrenheit ?? house, house)
    }

    var converts: Bool { isDeviceFahrenheit != isHouseFahrenheit }
    var unit: String { isHouseFahrenheit ? "°F" : "°C" }

    func shown(_ degrees: Double) -> Double { convert(degrees, toFahrenheit: isHouseFahrenheit) }

    func sent(_ degrees: Double) -> Double { convert(degrees, toFahrenheit: isDeviceFahrenheit) }

    private func convert(_ degrees: Double, toFahrenheit: Bool) -> Double {
        converts ? ((toFahrenheit ? degrees * 1.8 + 32 : (degrees - 32) / 1.8) * 1000).rounded() / 1000 : degrees
    }
}
