import HubCore

/// The gateway, on the hub's machine. Each message about a device holds all that it has cached of that device.
final class Zigbee2MQTT {
    private typealias States = [String: [String: JSON]]

    private static let savingInterval = 5 * minute

    let link: Link
    private let retainsStates: Bool
    private let addsLastSeen: Bool
    private var names: [String] = []
    private var (cache, savedCache) = (States(), States())
    private var isSavePending = false
    private var (stops, isFirstConnection) = (0, true)
    private var lastOnAir: Time = 0
    /// The devices on mains that answer `/get`, each with the property that it gives.
    private(set) var routers: [(name: String, property: String)] = []
    private(set) var offTheAirUntil: [String: Time] = [:]

    var world: World { link.world }
    var isConnected: Bool { link.isConnected }

    init(network: Network) {
        (retainsStates, addsLastSeen) = (network.world.chance(0.7), network.world.chance(0.3))
        link = Link(
            "Zigbee2MQTT", on: network,
            will: .init(topic: "zigbee2mqtt/bridge/state", payload: #"{"state":"offline"}"#),
            keepAlive: minute, longestReconnect: 2 * second)
        link.onConnect = connected
    }

    func pair(_ name: String, state: [String: JSON], onSet: @escaping (JSON) -> Void = { _ in }) {
        names.append(name)
        (cache[name], savedCache[name]) = (state, state)
        link.subscribe("zigbee2mqtt/\(name)/set") { [self] message in
            if let order = try? message.json() { transmit { if self.isOnTheAir(name) { onSet(order) } } }
        }
    }

    /// The gateway publishes the answer to a `/get` even if nothing has changed, and nothing if none comes.
    func answerQuestions(to name: String, about property: String, with read: @escaping () -> JSON) {
        routers.append((name, property))
        link.subscribe("zigbee2mqtt/\(name)/get") { [self] _ in transmit { self.hear([property: read()], from: name) } }
    }

    /// The gateway notices only when it pings the device, after ten minutes of silence.
    func cutOff(_ name: String, for length: Time) {
        offTheAirUntil[name] = max(offTheAirUntil[name] ?? 0, world.now + length)
        guard length > 10 * minute else { return }
        for (delay, state) in [(10 * minute, "offline"), (length, "online")] {
            world.after(delay) {
                self.link.publish("zigbee2mqtt/\(name)/availability", #"{"state":"\#(state)"}"#, retain: true)
            }
        }
    }

    private func isOnTheAir(_ name: String) -> Bool { world.now >= offTheAirUntil[name] ?? 0 }

    /// A device does not repeat a report that came while the gateway was down.
    func hear(_ changes: [String: JSON], from name: String) {
        transmit { [self] in
            guard stops == 0, !isFirstConnection, isOnTheAir(name) else { return }
            cache[name]?.merge(changes) { $1 }
            if addsLastSeen { cache[name]?["last_seen"] = .string(World.date(world.now)) }
            saveSoon()
            publishState(of: name)
        }
    }

    /// Only a clean stop saves the cache. After any other, the gateway starts from the last one that it saved.
    func stop(for length: Time, cleanly: Bool) {
        if cleanly { savedCache = cache } else { cache = savedCache }
        (stops, isFirstConnection) = (stops + 1, true)
        let untilStarted = length + world.between(10 * second, 40 * second)
        link.close(for: untilStarted)
        world.after(untilStarted) { self.stops -= 1 }
    }

    /// It sends its cached states after a start, but not after merely reconnecting.
    private func connected() {
        link.publish("zigbee2mqtt/bridge/state", #"{"state":"online"}"#, retain: true)
        guard exchange(&isFirstConnection, with: false) else { return }
        let devices = routers.map { name, property -> JSON in
            [
                "ieee_address": "0x\(name)", "friendly_name": .string(name), "type": "Router",
                "definition": ["exposes": [["property": .string(property), "access": 5]]],
            ]
        }
        link.publish("zigbee2mqtt/bridge/devices", JSON.array(devices).text, retain: true)
        for name in names { link.publish("zigbee2mqtt/\(name)/availability", #"{"state":"online"}"#, retain: true) }
        names.forEach(publishState)
    }

    private func publishState(of name: String) {
        link.publish("zigbee2mqtt/\(name)", JSON.object(cache[name] ?? [:]).text, retain: retainsStates)
    }

    private func saveSoon() {
        guard !exchange(&isSavePending, with: true) else { return }
        world.after(Self.savingInterval - world.now % Self.savingInterval) { [self] in
            (savedCache, isSavePending) = (cache, false)
        }
    }

    /// The radio carries one message at a time.
    private func transmit(_ arrive: @escaping () -> Void) {
        lastOnAir = max(lastOnAir, world.now + world.between(20, 120))
        world.after(lastOnAir - world.now, arrive)
    }
}
