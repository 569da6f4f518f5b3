import FoundationEssentials
import HubCore
import Signals

/// Has one phone report often on the way home, and rest again afterwards. See docs/phones.md.
///
/// An iPhone changes its mode by itself, as the labels of its regions say. Android ignores those, so the hub tells it.
final class Pace {
    /// The app's monitoring modes, which it calls "significant" and "move".
    private enum Mode: Double {
        case resting = 1
        case moving = 2
    }

    /// The name of the region around home. No fence can have this name, since it holds a dash.
    static let region = "near-home"
    /// How many metres the region reaches beyond the fence. A phone may take minutes to notice the crossing.
    static let margin = 1100.0
    /// In a region's label, the name is followed by the mode on entering and the mode on leaving.
    static let (regionLabel, homeLabel) = ("\(region)|2|1", "\(FenceReport.home)|1|1")
    private static let longestApproach = Duration.seconds(900)

    /// The settings that the app needs to change its pace, besides the regions.
    static var settings: [String: JSON] {
        [
            "extendedData": true, "locatorDisplacement": 50, "locatorInterval": 60,
            // Android uses the short reporting distance at rest too. This interval holds it to one message a minute.
            "pegLocatorFastestIntervalToInterval": true,
        ]
    }

    private let person: String
    private let hub: Context
    private let send: (JSON) -> Void
    private let movingSince: Stored<Date?>
    private let timer: HubTimer
    private var isHome = false

    init(person: String, hub: Context, send: @escaping (JSON) -> Void) {
        self.person = person
        self.hub = hub
        self.send = send
        movingSince = hub.stored("moving_since", default: nil)
        timer = hub.timer()
        hub.onStart(startTimer)
        hub.onBrokerChange(startTimer)
    }

    /// Takes each message of the app, but for retained ones.
    func follow(_ message: JSON, age: TimeInterval) {
        guard message["_type"] == "transition" else {
            // A phone that is in moving mode near home shows that the crossing was lost, or the last order to rest was.
            let regions = message["inregions"].array?.compactMap(\.string).map(OwnTracks.regionName) ?? []
            if message["m"].number == Mode.moving.rawValue, regions.contains(Self.region) { noteMoving() }
            return
        }
        let label = message["desc"].string ?? ""
        let needsTelling = label.contains("|")
        switch (OwnTracks.regionName(label), message["event"] == "enter") {
        case (Self.region, true):
            // Android enters both regions at once after a gap, and may name home first.
            if needsTelling, isHome || age > Self.longestApproach.seconds { return }
            noteMoving()
            if needsTelling { tell(.moving) }
        case (FenceReport.home, false): isHome = false
        case (Self.region, false), (FenceReport.home, true):
            isHome = message["event"] == "enter"
            timer.cancel()
            if exchange(&movingSince.value, with: nil) != nil, needsTelling { tell(.resting) }
        default: break
        }
    }

    private func noteMoving() {
        guard movingSince.value == nil else { return }
        movingSince.value = hub.now.date
        startTimer()
    }

    private func startTimer() {
        guard let since = movingSince.value else { return }
        let end = hub.now.uptime(at: since + Self.longestApproach.seconds, within: Self.longestApproach)
        timer.start(at: end) { [self] in
            tell(.resting)
            // An order that the broker did not get is given again when it is back.
            guard hub.isBrokerConnected else { return }
            movingSince.value = nil
            hub.log("\(person)'s phone has had GPS on for \(Self.longestApproach.spoken), so it is told to rest.")
        }
    }

    private func tell(_ mode: Mode) {
        send([
            "_type": "cmd", "action": "setConfiguration",
            "configuration": ["_type": "configuration", "monitoring": .number(mode.rawValue)],
        ])
    }
}
