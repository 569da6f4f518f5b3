import FoundationEssentials
import Glibc
import HubCore

/// `hubd demo`: the real plugins on a private broker, with a simulated door and phone.
enum Demo {
    static let pin = "24680135"

    /// Holds the demo's folder, so that the same house goes on when an edit makes the hub start afresh.
    private static let folderVariable = "HUBD_DEMO_FOLDER"

    static var command: Subcommand {
        Subcommand(
            "demo", summary: "Run a simulated house, and follow a trip out and home.",
            options: [
                .init("--once", help: "Stop when the trip is over."),
                .init("--port", "PORT", help: "The port of the page. If left out it is 8484, or any free one."),
            ]
        ) { call in
            let plugins = call.plugins + [DemoPhone.self, DemoRooms.self, DemoZigbee.self]
            guard try !Trial.answerIfAsked(plugins: plugins) else { return }
            let folder = try OS.variable(folderVariable) ?? makeHouse(call.arguments)
            defer { try? FileManager.default.removeItem(atPath: folder) }
            var setup = try Setup(path: "\(folder)/hubd.yaml", plugins: plugins)
            setup.command = "demo"
            try LiveHub.run(setup) { Console.say("\(LocalTime.text($0, format: "%T"))  \($1)") }
        }
    }

    /// Writes the configuration into a new folder, and returns that.
    private static func makeHouse(_ arguments: Arguments) throws -> String {
        let wanted = try arguments.value("--port", .integer(1...65535))
        guard let webPort = freePort(preferring: wanted ?? 8484),
            let port = freePort(preferring: webPort == 1884 ? 1885 : 1884)
        else {
            throw Failure("No port is free on 127.0.0.1.")
        }
        guard wanted ?? webPort == webPort else {
            throw UsageError("The port \(wanted ?? 0) is not free. Choose another.")
        }
        let folder = FileManager.default.temporaryDirectory.appending(path: "hubd-demo-\(UUID().uuidString.prefix(8))")
            .path
        guard mkdir(folder, 0o700) == 0 else { throw Failure("Cannot make \(folder): \(OS.lastError).") }
        let text = configuration(port: port, webPort: webPort, staysAfterTrip: !arguments.has("--once"))
        try OS.createFile("\(folder)/hubd.yaml", text, mode: 0o600)
        setenv(folderVariable, folder, 1)
        Console.say(introduction(port: port, webPort: webPort))
        return folder
    }

    private static func introduction(port: Int, webPort: Int) -> String {
        """
        This is hubd with a simulated garage door, a few simulated rooms, and mira's simulated phone.
        Everything else is real, but the times are shortened: the trip takes about half a minute.

        Watch it at http://127.0.0.1:\(webPort)/ with the PIN \(pin).
        There you can also pair a simulated Zigbee device, and make automations, scenes, schedules and PINs.

        To join in from another terminal, which in a real house would take an account:
          watch everything        mosquitto_sub -p \(port) -v -t 'hub/#' -t 'owntracks/#'
          open with the PIN       mosquitto_pub -p \(port) -t hub-pin/main -m '\(pin)O=1'
          close with the PIN      mosquitto_pub -p \(port) -t hub-pin/main -m '\(pin)O=0'
          press the wall button   mosquitto_pub -p \(port) -t hub/button/main_wall_button/set -m PRESS
          stand in the doorway    mosquitto_pub -p \(port) -t hub/switch/main_obstacle/set -m ON
          step out of it          mosquitto_pub -p \(port) -t hub/switch/main_obstacle/set -m OFF

        """
    }

    private static func configuration(port: Int, webPort: Int, staysAfterTrip: Bool) -> String {
        """
        mqtt: {listen: "127.0.0.1:\(port)", trust_local_clients: true}
        web: {listen: "127.0.0.1:\(webPort)"}
        people:
          mira: {owntracks: \(DemoPhone.topic)}
        geofence:
          home: {latitude: \(DemoPhone.home.latitude), longitude: \(DemoPhone.home.longitude)}
        beacon:
          driveway: {uuid: 5b1e7a90-3c42-4d8f-9a61-0e2f7c55d3b4, heard_by: phones}
        door_sensor:
          reed: {simulated: {}, debounce: 300ms}
          beam: {simulated: {}, debounce: 300ms}
        lights:
          ceiling: {simulated: {}, follows: main, off_after: 3s}
        garage:
          main:
            relay: {simulated: {}}
            closed_sensor: reed
            obstruction_sensor: beam
            travel: 4s
            auto_close: 4s
            warning: {light: ceiling, buzzer: {simulated: {}}}
            master_pin: \(pin)
        arrival:
          mira: {person: mira, beacon: driveway, door: main, min_away: 3s}
        history: {}
        energy: {price: 0.30}
        automations:
          - alias: Worktop light with the kettle
            triggers: [{trigger: state, entity_id: switch.kettle, to: "on"}]
            conditions: [{condition: state, entity_id: light.worktop, state: "off"}]
            actions: [{action: light.turn_on, target: {entity_id: light.worktop}}]
        discovery: {}
        demo_rooms: {}
        demo_zigbee: {}
        demo_phone:
          mira: {stay: \(staysAfterTrip)}
        """
    }
}
