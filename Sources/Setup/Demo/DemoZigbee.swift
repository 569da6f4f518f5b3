import Glibc
import HubCore

/// Plays a Zigbee2MQTT for `hubd demo`: it has a few sensors, and lets another join whenever it is asked to.
final class DemoZigbee: Plugin {
    static let key = "demo_zigbee"
    static let layout = Layout.single

    private struct Sensor: Codable, Equatable {
        var name: String
        var room: String?
        var seesMotion = false
        /// A dead sensor reports nothing, and cannot be told to leave.
        var isDead = false
    }

    private static let base = "zigbee2mqtt"

    private let hub: Context
    /// The sensors by their addresses.
    private let sensors: Stored<[String: Sensor]>
    private let joining: HubTimer
    private var reports = 0

    init(_ config: Config, hub: Context) {
        self.hub = hub
        joining = hub.timer()
        sensors = hub.stored(
            "sensors",
            default: [
                "0x00158d0000000001": Sensor(name: "Hall thermometer", room: "Hall"),
                "0x00158d0000000002": Sensor(name: "Hall motion", room: "Hall", seesMotion: true),
                "0x00158d0000000003": Sensor(name: "Shed thermometer", isDead: true),
            ])
        answer("permit_join", permitJoining)
        answer("device/rename", rename)
        answer("device/remove", remove)
        let timer = hub.timer()
        func beat() {
            reports += 1
            for sensor in sensors.value.values { report(sensor) }
            timer.start(after: .seconds(10), beat)
        }
        hub.onStart { [self] in
            timer.start(after: .milliseconds(50)) { [self] in
                announceBridge()
                for address in sensors.value.keys.sorted() { announce(address) }
                timer.start(after: .milliseconds(50), beat)
            }
        }
    }

    /// `work` returns what has gone wrong, if anything has.
    private func answer(_ request: String, _ work: @escaping (JSON) -> String?) {
        hub.subscribe("\(Self.base)/bridge/request/\(request)") { [hub] message in
            let asked = try message.json()
            let error = work(asked)
            let answer: JSON = [
                "status": error == nil ? "ok" : "error", "error": JSON(error), "transaction": asked["transaction"],
            ]
            hub.publish("\(Self.base)/bridge/response/\(request)", answer.text)
        }
    }

    private func permitJoining(_ request: JSON) -> String? {
        guard request["time"] != 0 else {
            joining.cancel()
            return nil
        }
        joining.start(after: .seconds(3)) { [self] in
            let address =
                "0x00158d00" + hub.randomBytes(4).map { String(256 + Int($0), radix: 16).dropFirst() }.joined()
            sensors.value[address] = Sensor(name: address)
            let definition: JSON = ["vendor": "Demo", "description": "Temperature sensor"]
            let data: JSON = [
                "ieee_address": .string(address), "status": "successful", "supported": true, "definition": definition,
            ]
            hub.publish("\(Self.base)/bridge/event", JSON.object(["type": "device_interview", "data": data]).text)
            announce(address)
        }
        return nil
    }

    private func rename(_ request: JSON) -> String? {
        guard let address = request["from"].string, let name = request["to"].string else { return "Invalid payload" }
        guard !sensors.value.values.contains(where: { $0.name == name }) else {
            return "friendly_name '\(name)' is already in use"
        }
        sensors.value[address]?.name = name
        announce(address)
        return nil
    }

    private func remove(_ request: JSON) -> String? {
        let address = request["id"].string ?? ""
        guard sensors.value[address]?.isDead != true || request["force"] == true else {
            return "Failed to remove device"
        }
        sensors.value[address] = nil
        return nil
    }

    private func announceBridge() {
        let members: JSON = [
            "name": "Permit join", "unique_id": "bridge_permit_join", "entity_category": "config",
            "command_topic": "\(Self.base)/bridge/request/permit_join",
            "device": ["identifiers": ["zigbee2mqtt_bridge_0x00"], "name": "Zigbee2MQTT Bridge", "model": "Bridge"],
        ]
        hub.publish("homeassistant/switch/bridge/permit_join/config", members.text)
    }

    private func announce(_ address: String) {
        guard let sensor = sensors.value[address] else { return }
        let device: JSON = [
            "identifiers": ["zigbee2mqtt_\(address)"], "name": .string(sensor.name), "manufacturer": "Demo",
            "model": sensor.seesMotion ? "Motion sensor" : "Temperature sensor", "suggested_area": JSON(sensor.room),
        ]
        let main: (platform: String, kind: String, more: [String: JSON]) =
            sensor.seesMotion
            ? ("binary_sensor", "motion", [:]) : ("sensor", "temperature", ["unit_of_measurement": "°C"])
        for (platform, kind, more) in [
            main, ("sensor", "battery", ["unit_of_measurement": "%", "entity_category": "diagnostic"]),
        ] {
            let members: [String: JSON] = [
                "device": device, "device_class": .string(kind), "unique_id": "\(address)_\(kind)",
                "state_topic": "\(Self.base)/\(sensor.name)", "value_template": "{{ value_json.\(kind) }}",
            ]
            let named = kind == "battery" ? members : members.merging(["name": .null]) { $1 }
            hub.publish(
                "homeassistant/\(platform)/\(address)/\(kind)/config", JSON.object(named.merging(more) { $1 }).text)
        }
        hub.later(about: Self.key) { [self] in report(sensor) }
    }

    private func report(_ sensor: Sensor) {
        guard !sensor.isDead else { return }
        let reading: JSON = [
            "temperature": .number((195 + 10 * sin(Double(reports) / 12)).rounded() / 10),
            "motion": reports % 3 == 1 ? "ON" : "OFF",
            "battery": sensor.name == "Hall thermometer" ? 12 : 90,
        ]
        hub.publish("\(Self.base)/\(sensor.name)", reading.text)
    }
}
