import FoundationEssentials
import Glibc
import HubCore

/// Sends what OwnTracks would on a trip out and home. It commands nothing: the hub draws its own conclusions.
final class DemoPhone: Plugin {
    static let key = "demo_phone"
    static let topic = "owntracks/mira/phone"
    static let home = (latitude: 47.1, longitude: 8.2)

    private let hub: Context
    private let timer: HubTimer
    private var isBack = false

    init(_ config: Config, hub: Context) {
        self.hub = hub
        timer = hub.timer()
        let stays = config.value("stay", .flag)
        hub.onStart { [self] in if hub.lifecycle.occasion != .reload { drive(trip[...]) } }
        hub.watch(EntityID(.light, "ceiling")) { [self] state in
            guard state == "off", exchange(&isBack, with: false) else { return }
            hub.log(
                "That was the trip.\(stays ? " The house stays up for you to try the lines above; Ctrl-C ends it." : "")"
            )
            if !stays { raise(SIGTERM) }
        }
    }

    private var trip: [(story: String, act: () -> Void)] {
        [
            (
                "mira sits in the car, in front of the garage.",
                {
                    self.report(metres: 5)
                    self.beacon("enter")
                }
            ),
            (
                "mira drives off.",
                {
                    self.beacon("leave")
                    self.report(metres: 150)
                }
            ),
            ("mira is 3 km away.", { self.report(metres: 3000, speed: 50) }),
            ("mira turns round and heads home.", { self.report(metres: 1500, speed: 50) }),
            ("mira turns into her street.", { self.report(metres: 80, speed: 30) }),
            (
                "mira pulls into the driveway.",
                {
                    self.beacon("enter")
                    self.isBack = true
                }
            ),
        ]
    }

    private func drive(_ steps: ArraySlice<(story: String, act: () -> Void)>) {
        guard let step = steps.first else { return }
        timer.start(after: .seconds(2)) { [self] in
            hub.log("> \(step.story)")
            step.act()
            drive(steps.dropFirst())
        }
    }

    private func report(metres: Double, speed: Double = 0) {
        let latitude = Self.home.latitude + metres / 111_195
        send(
            [
                "_type": "location", "lat": .number(latitude), "lon": .number(Self.home.longitude), "acc": 10,
                "vel": .number(speed),
            ],
            on: Self.topic)
    }

    private func beacon(_ event: JSON) {
        send(["_type": "transition", "t": "b", "desc": "driveway", "event": event], on: "\(Self.topic)/event")
    }

    private func send(_ members: [String: JSON], on topic: String) {
        let time = JSON.number(hub.now.date.timeIntervalSince1970.rounded(.down))
        hub.publish(topic, JSON.object(members.merging(["tst": time]) { $1 }).text)
    }
}
