@_private(sourceFile: "UARTService.swift") import Bluetooth
@_private(sourceFile: "Frames.swift") import ESPHomeAPI
import FoundationEssentials
@_private(sourceFile: "InputDatetime.swift") import HelpersPlugin
@_private(sourceFile: "UtilityMeter.swift") import MetersPlugin
@_private(sourceFile: "ShellCommands.swift") import OutsideCommandsPlugin
@_private(sourceFile: "RestSensor.swift") import RestPlugin
@_private(sourceFile: "Noise.swift") import Sealing
import Services
import Templates

@testable import CalendarsPlugin
@testable import EnergyPlugin
@testable import HomeKitPlugin
@testable import HubCore
@testable import WeatherPlugin
@testable import WebServer
@testable import Zeroconf

/// What a server or a device sends, or a short text. The first line says which.
func readFetched(_ input: [UInt8]) {
    let (kind, bytes) = input.firstLineAndRest
    switch kind {
    case "calendar":
        let years = fuzzersNow - 366 * 86400..<fuzzersNow + 2 * 366 * 86400
        _ = try? ICalFile(bytes, in: years, organizers: ["mira@example.org"])
    case "forecast":
        guard let forecast = try? Forecast(bytes) else { return }
        _ = (forecast.present(at: fuzzersNow), forecast.hourly(after: fuzzersNow), forecast.daily(from: fuzzersNow))
    case "picture": _ = try? Picture(bytes)
    case "price": readPrice(bytes)
    case "rest": readAnswer(bytes)
    case "uart": writeInPieces(bytes)
    default: readShortText(bytes)
    }
}

private func withBareHub(_ work: (Context) -> Void) {
    bareHub.turn { work(Context(runtime: bareHub, config: bareHub.root)) }
}

/// A price entity's state, and then its unit.
private func readPrice(_ bytes: [UInt8]) {
    let (state, unit) = bytes.firstLineAndRest
    withBareHub { hub in
        let entity = hub.entities.all[0]
        entity.state = state
        entity.unit = unit.text
        for unit in ["kWh", "m³"] { _ = Price.entity(entity.id).present(per: unit, in: hub) }
    }
}

/// A `json_attributes_path`, and then the server's answer.
private func readAnswer(_ bytes: [UInt8]) {
    let (path, answer) = bytes.firstLineAndRest
    withBareHub { hub in
        let settings: JSON = ["name": "polled", "json_attributes_path": .string(path), "json_attributes": ["a"]]
        _ = try? Config.read(settings) { config in
            let sensor = RestSensor(.sensor, config, world: World(hub: hub), hub: hub)
            sensor.show(["value": .string(answer.text), "value_json": Value(json: answer) ?? ""])
            sensor.entity.remove()
        }
    }
}

private nonisolated(unsafe) let uart = UARTService(
    name: "hub", on: .first, hub: Context(runtime: bareHub, config: bareHub.root)
) { $0.text }

/// A message in the pieces that a phone would write. A piece's first byte chooses between two phones.
private func writeInPieces(_ bytes: [UInt8]) {
    withBareHub { _ in
        for start in stride(from: 0, to: bytes.count, by: 20) {
            uart.take(Array(bytes[start...].prefix(20)), from: bytes[start] < 128 ? "one" : "other")
        }
        uart.finish()
    }
}

private func readShortText(_ bytes: [UInt8]) {
    let text = bytes.text
    _ = bytes.withUnsafeBytes(Avahi.record)
    _ = Cron(text)?.next(after: fuzzersNow)
    _ = try? ShellCommands.split(text)
    _ = (text.secondOfDay, InputDatetime.parts(of: text))
    _ = UtilityMeter.Amount(text).map { $0.adding($0, times: 0.001).text }
    _ = (try? SetupCode.format.parse(text))?.link(setupID: "ABCD")
    _ = try? Adapter.format.parse(text)
    _ = Network(text)?.contains("192.168.1.5")
}

/// Seals each line as an ESPHome device would after the handshake, and has the hub's side read it.
func speakEncrypted(_ bytes: [UInt8]) {
    var device = NoiseCipher(key: Array(repeating: 3, count: 32))
    var frames = Frames()
    frames.stage = .encrypted(device)
    for message in bytes.split(separator: UInt8(ascii: "\n")) {
        frames.receive(Frames.noiseFrame(device.seal(Array(message))))
        while (try? frames.next()) != nil {}
    }
}
