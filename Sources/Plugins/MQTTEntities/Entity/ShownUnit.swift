import Glibc
import HubCore

/// Converts between a device's own unit and the one that the house shows.
struct ShownUnit {
    let unit: String?
    let conversion: UnitConversion?

    var converts: Bool { conversion != nil }

    func shown(_ number: Double) -> Double { conversion?(number) ?? number }

    /// A setting is shown with one decimal more than a whole step of the device needs.
    func shownSetting(_ number: Double, step: Double) -> Double {
        guard converts, step > 0 else { return shown(number) }
        let scale = pow(10, Double(min(precision(for: max(0, Int(-log10(step).rounded(.down)))) + 1, 12)))
        return (shown(number) * scale).rounded() / scale
    }

    /// A device gets three decimals at most, since it may not take the digits of a third.
    func sent(_ number: Double) -> Double { conversion.map { ($0.inverse(number) * 1000).rounded() / 1000 } ?? number }

    func precision(for decimals: Int) -> Int { conversion?.precision(for: decimals) ?? decimals }
}

extension Wiring {
    /// The unit that the entity gives as `unit_of_measurement`, with what it is shown in.
    var shownUnit: ShownUnit {
        let unit = settings.optional("unit_of_measurement", .anyText).flatMap {
            $0.trimmed.isEmpty ? nil : $0.abridged(to: 64).printable
        }
        return scale(of: unit, isTemperature: deviceClass == "temperature")
    }

    /// The owner's choice counts first. Without one, a discovered temperature is shown in the house's unit.
    func scale(of unit: String?, isTemperature: Bool) -> ShownUnit {
        let chosen = settings.isWritten ? settings.optional("shown_unit", .unit(like: unit)) : ownUnit
        let isOfHouse = isTemperature && wired.isDiscovered && (unit == "°C" || unit == "°F")
        guard let unit, let wanted = chosen ?? (isOfHouse ? wired.parts.temperatureUnit : nil), wanted != unit else {
            return ShownUnit(unit: unit, conversion: nil)
        }
        let conversion = UnitConversion(from: unit, to: wanted)
        // A rule in the chosen unit would otherwise be held against a number in the device's.
        if conversion == nil {
            settings.refuse("shown_unit", "\(unit) cannot be converted to \(wanted)", fix: "Choose another")
        }
        return ShownUnit(unit: wanted, conversion: conversion)
    }
}
