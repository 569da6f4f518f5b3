import ESPHomeAPI
import HubCore

/// The actions that devices have of their own, each as `esphome.DEVICE_ACTION`.
final class DeviceActions {
    private struct Device {
        let node: Node
        let entities: NodeEntities
        let harmless: [String]
    }

    private static let patience = Duration.seconds(30)
    private static let mostWaiting = 100
    /// The fields of an argument, by the number of its type.
    private static let types = ["flag", "whole", "float", "text", "flags", "wholes", "floats", "texts"]

    private let hub: Context
    private var devices: [Device] = []
    private var waiting: [Int: (node: Node, timer: HubTimer, finish: (Reply) -> Void)] = [:]
    private var calls = 0

    static func shared(in hub: Context) -> DeviceActions { hub.services.shared("esphome actions", DeviceActions.init) }

    private init(hub: Context) {
        self.hub = hub
        hub.commands.offer(anyOf: ESPHome.key) { [self] command, finish in
            Reply(catching: { try run(command, then: finish) })
        }
    }

    func add(_ node: Node, entities: NodeEntities, harmless: [String]) {
        devices.append(Device(node: node, entities: entities, harmless: harmless))
        node.on(.actionAnswer) { [self] answer in
            guard waiting[answer.whole("call")]?.node === node else { return }
            let members = (try? JSON(parsing: answer.bytes("json")))?.object ?? [:]
            let failure = Reply.refused(
                "failed", "\(node.name) says: \(answer.text("error").abridged(to: 200).printable).")
            finish(answer.whole("call"), with: answer.flag("is_done") ? .ok(members) : failure)
        }
    }

    private func run(_ command: Command, then finish: @escaping (Reply) -> Void) throws(Reply) -> Reply {
        let (device, action) = try find(command.name)
        let node = device.node
        try permit(action, on: device)
        try node.requireOnline()
        let order: [String: JSON] = ["key": action["key"], "arguments": .array(try arguments(of: action, in: command))]
        guard action["answers"] != 0 else {
            node.send(.runAction, order)
            finish(.ok)
            return .ok
        }
        guard waiting.count < Self.mostWaiting else { throw .refused("busy", "Too many actions await their answers.") }
        calls += 1
        waiting[calls] = (node, hub.timer(), finish)
        waiting[calls]?.timer.start(after: Self.patience) { [self, call = calls] in
            self.finish(call, with: .refused("failed", "\(node.name) did not answer."))
        }
        // The kind 100 says only whether it has worked.
        node.send(.runAction, order.with(["call": JSON(calls), "wants_answer": .bool(action["answers"] != 100)]))
        return .ok
    }

    private func finish(_ call: Int, with reply: Reply) {
        guard let (_, timer, finish) = waiting.removeValue(forKey: call) else { return }
        timer.cancel()
        finish(reply)
    }

    private func find(_ name: String) throws(Reply) -> (Device, Record) {
        var known: [String] = []
        for device in devices {
            guard let contents = device.node.contents else { continue }
            for action in contents.actions {
                known.append(
                    "\(ESPHome.key).\(contents.name.replacing("-", with: "_"))_\(action.text("name"))".lowercased())
                if known.last == name { return (device, action) }
            }
        }
        let hint =
            known.isEmpty ? "" : " They have \(known.sorted().joined(separator: ", ").abridged(to: 500).printable)."
        throw .refused("no_such_action", "No ESPHome device has listed \(name.abridged(to: 60).printable).\(hint)")
    }

    /// The hub cannot see what an action does, so one on a device with an entrance is taken to open that.
    private func permit(_ action: Record, on device: Device) throws(Reply) {
        guard !device.harmless.contains(where: action.text("name").isSpelling) else { return }
        let advice = "If it cannot, add it to \(ESPHome.key).\(device.node.name).harmless."
        if device.entities.hasDoor { throw .refused("not_allowed", "It could move a garage door. \(advice)") }
        guard device.node.contents?.parts.contains(where: { $0.isOne(of: .lock, .alarm) }) == true else { return }
        guard !hub.cause.isDoubtful, !hub.cause.isOldNews, hub.commands.caller?.mayReachAnyDoor != false else {
            throw .refused("not_allowed", "It could unlock or disarm, which this cause or caller may not. \(advice)")
        }
    }

    private func arguments(of action: Record, in command: Command) throws(Reply) -> [JSON] {
        let wanted = action.records("arguments")
        if let stray = command.data.keys.filter({ name in !wanted.contains { $0.text("name") == name } }).min() {
            throw .refused("malformed", "\(command.name) takes no \(stray.abridged(to: 60)).")
        }
        return try wanted.map { argument throws(Reply) in
            let type = Self.types.word(argument.whole("type"))
            let given = command[argument.text("name")]
            let items = type.hasSuffix("s") ? given.array : [given]
            guard let values = items?.compactMap({ Self.value($0, as: type) }), values.count == items?.count else {
                let kind = ["flag": "true or false", "whole": "a whole number", "float": "a number", "text": "a text"][
                    type]
                throw .refused(
                    "malformed",
                    "\(argument.text("name").abridged(to: 60).printable) must be \(kind ?? "a list of such values as it takes")."
                )
            }
            return [type: type.hasSuffix("s") ? .array(values) : values[0]]
        }
    }

    private static func value(_ given: JSON, as type: String) -> JSON? {
        if type.hasPrefix("flag") {
            return given.scalarText.flatMap { ["0": false, "1": true][$0] ?? (try? Format.flag.parse($0)) }.map(
                JSON.bool)
        }
        if type.hasPrefix("whole") {
            return given.number.flatMap { Int32(exactly: $0.rounded(.towardZero)) }.map { JSON(Int($0)) }
        }
        return type.hasPrefix("float")
            ? given.number.map(JSON.number) : type.hasPrefix("text") ? given.scalarText.map(JSON.string) : nil
    }
}
