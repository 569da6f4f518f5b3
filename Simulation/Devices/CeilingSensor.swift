/// An ultrasonic sensor with ESPHome, which reports every 3 s what is below it.
enum CeilingSensor {
    static let configuration =
        "{mqtt: {topic: ceiling, unit: m, availability: ceiling/status}, door: 30cm, car: 1.1m, floor: 2.6m}"

    static func install(above opener: Opener, on network: Network) {
        let (link, world) = (Availability.retained.link(for: "ceiling", on: network), network.world)
        func report() {
            let level = opener.isBelowCeilingSensor ? "0.31" : opener.beamBrokenAt == nil ? "2.58" : "0.9"
            // One echo in a hundred is lost, or comes from something else.
            link.publish("ceiling", world.chance(0.01) ? world.pick("nan", "0.3", "1.7") : level, isRoutine: true)
            world.after(3 * second, isRoutine: true, report)
        }
        report()
    }
}
