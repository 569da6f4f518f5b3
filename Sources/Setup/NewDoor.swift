import HubCore

/// The door of `hubd init`: its questions, and its part of the configuration.
struct NewDoor {
    typealias Device = DeviceQuestion.Answer

    private var relay: Device
    private var board: NewBoard?
    private var sensor: Device?
    private var openSensor: Device?
    private var light: Device?
    private var buzzer: Device?
    private var closesByItself = false

    var hasWarning: Bool { light?.kind == "by_opener" || light?.isDevice == true || buzzer?.isDevice == true }
    var secrets: [(String, String)] { board?.secrets ?? [] }
    var needsDiscovery: Bool { devices.contains(where: \.isDiscovered) }
    var needsNetwork: Bool { !brokerAccounts.isEmpty }

    private var devices: [Device] { [relay, sensor, openSensor, light, buzzer].compactMap(\.self).filter(\.isDevice) }
    private var seesDoor: Bool { sensor?.isDevice == true || reportsItself }
    private var reportsItself: Bool { relay.kind == "ratgdo" || board != nil }

    /// What follows `hubd client add` for each device that must log in to the hub's broker.
    var brokerAccounts: [String] {
        var accounts: [String] = []
        for device in devices where !(["gpio", "simulated", "tinkerforge"] + NewBoard.kinds).contains(device.kind) {
            let filters =
                switch device.kind {
                case "tasmota": ["cmnd", "stat", "tele"].map { "\($0)/\(device.name)/#" }
                default: ["\(device.name)/#"]
                }
            let topics = filters.map { "--topic '\($0.replacing("'", with: #"'\''"#))'" }.joined(separator: " ")
            let account =
                switch device.kind {
                case "zigbee2mqtt": "zigbee --role \(needsDiscovery ? "gateway" : "device") --topic 'zigbee2mqtt/#'"
                case "discovered": "zigbee --role gateway --topic 'zigbee2mqtt/#'"
                default: "\(device.name.slug ?? device.kind) --role device \(topics)"
                }
            if !accounts.contains(account) { accounts.append(account) }
        }
        return accounts
    }

    init(_ interview: Interview) throws {
        let given = interview.arguments["--relay"]?.lowercased()
        let mayBeBoard =
            given.map { given in NewBoard.kinds.contains { given.hasPrefix("\($0):") } } ?? Console.isTerminal
        let boards = mayBeBoard ? NewBoard.find(with: interview.plugins) : []
        if given == nil, !boards.isEmpty {
            Console.say("\nOn the network: \(boards.map { "esphome:\($0.name.printable)" }.joined(separator: ", ")).")
        }
        relay = try Self.output(.relay, in: interview, otherwise: nil)
        if NewBoard.kinds.contains(relay.kind) {
            board = try NewBoard(relay, among: boards, interview)
            relay.yaml = board?.relay
        }
        // A real door must not rely on a made-up sensor or warning.
        let unreal = relay.kind == "simulated" ? [] : ["simulated"]
        // One Shelly or Tasmota can be both the relay and the contact, but one GPIO line cannot.
        let ownLine = ["gpio", "mqtt"].contains(relay.kind) ? relay : nil
        if !reportsItself {
            sensor = try interview.ask(.sensor.without(unreal, besides: [ownLine]))
        }
        if sensor?.kind == "gpio" || interview.arguments.has("--open-sensor") {
            openSensor = try interview.ask(.openSensor.without(unreal, besides: [ownLine, sensor]), otherwise: "none")
        }
        try askForWarning(in: interview, without: unreal)
        if seesDoor && hasWarning || interview.arguments.has("--auto-close") {
            closesByItself = try interview.ask("--auto-close", Interview.yesOrNo, otherwise: "no")
        }
    }

    private mutating func askForWarning(in interview: Interview, without unreal: [String]) throws {
        if board?.warnsByItself == true, !["--light", "--buzzer"].contains(where: interview.arguments.has) {
            light = Device(kind: "by_opener")
            return
        }
        let isRatgdo = reportsItself && board?.warnsByItself != true
        if isRatgdo, Console.isTerminal {
            Console.say(
                """

                A ratgdo presses the wall button, so the opener gives no warning, and the hub closes no door without one.
                Name a light or a buzzer now, or the door will open but never close. Do not use the opener's own lamp.
                """)
        }
        let inputs = [sensor, openSensor].filter { ["gpio", "mqtt"].contains($0?.kind) }
        light = try Self.output(
            .light.without(unreal + (isRatgdo ? ["by_opener"] : []), besides: [relay] + inputs), in: interview,
            otherwise: "none")
        guard light?.kind != "by_opener" else { return }
        // With no sensor any pulse may close the door, so the door needs a light or a buzzer.
        let isNeeded = !seesDoor && !hasWarning && Console.isTerminal
        if isNeeded { Console.say("\nWith no sensor, any pulse may close the door. So it needs a light or a buzzer.") }
        buzzer = try Self.output(
            .buzzer.without(unreal + (isNeeded ? ["none"] : []), besides: [relay, light] + inputs), in: interview,
            otherwise: isNeeded ? nil : "none")
    }

    private static func output(_ question: DeviceQuestion, in interview: Interview, otherwise fallback: String?) throws
        -> Device
    {
        var device = try interview.ask(question, otherwise: fallback)
        guard device.kind == "gpio", let yaml = device.yaml else { return device }
        let isActiveLow = try interview.ask(
            "\(question.flag)-active-low", Interview.yesOrNo, otherwise: fallback.map { _ in "no" })
        device.yaml = yaml.dropLast() + ", active_low: \(isActiveLow)}"
        return device
    }

    // MARK: The configuration

    /// The door's top-level keys in the configuration, each with what stands below it.
    var sections: [String] {
        let sensors = [("reed", sensor), ("top", openSensor)].compactMap { name, device in
            device?.yaml.map { "\n  \(name):\n    \($0)" }
        }
        let parts = [
            board?.section,
            sensors.isEmpty ? nil : "door_sensor:" + sensors.joined(),
            light?.yaml.map { "lights:\n  ceiling:\n    \($0)\n    follows: main" }, garage,
        ]
        return parts.compactMap(\.self)
    }

    private var garage: String {
        let sensors = [
            sensor?.yaml.map { _ in "\n    closed_sensor: reed" },
            openSensor?.yaml.map { _ in "\n    open_sensor: top" },
        ]
        return """
            garage:
              main:
                relay:
                  \(relay.yaml ?? "")\(sensors.compactMap(\.self).joined())
                travel: 15s                   # time your door, and add a second or two
                \(warning)
                auto_close: \(closesByItself ? "2m " : "off")               # after the hub opened it; see door-safety.md
                master_pin: !secret master_pin
            """
    }

    private var warning: String {
        if light?.kind == "by_opener" { return "warning: by_opener" }
        guard hasWarning else {
            return """
                # With no warning, the hub opens this door but never closes it. Name a lamp, a buzzer or both:
                    # warning: {light: light.A_DISCOVERED_LAMP, buzzer: {gpio: {line: GPIO23}}}
                """
        }
        var lines = ["warning:                      # before every closing"]
        if let light, light.isDevice { lines.append("      light: \(light.isDiscovered ? light.name : "ceiling")") }
        if let buzzer, buzzer.isDevice {
            lines.append("      buzzer:" + (buzzer.yaml.map { "\n        \($0)" } ?? " \(buzzer.name)"))
        }
        return lines.joined(separator: "\n")
    }
}
