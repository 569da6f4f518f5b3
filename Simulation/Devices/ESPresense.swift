/// A gateway that reports the tags which it hears.
final class ESPresense {
    private static let status = "espresense/rooms/garage/status"

    private let link: Link
    private var writesInfinityUntil: Time = 0

    init(network: Network) {
        link = Link(
            "ESPresense", on: network, will: .init(topic: Self.status, payload: "offline"), keepAlive: 15 * second,
            longestReconnect: 30 * second)
        link.onConnect = { self.link.publish(Self.status, "online", retain: true) }
    }

    /// Now and then its distances are a bare `inf` for a while, which is not JSON.
    func sight(_ tag: String) {
        let world = link.world
        if world.chance(1 / 20_000) { writesInfinityUntil = world.now + world.between(second, hour) }
        let distance = world.now < writesInfinityUntil ? "inf" : "2.5"
        link.publish(
            "espresense/devices/\(tag)/garage", #"{"id":"\#(tag)","rssi":-70,"distance":\#(distance)}"#, isRoutine: true
        )
    }
}
