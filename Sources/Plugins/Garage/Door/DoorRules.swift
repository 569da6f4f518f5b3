import HubCore

/// The settings that a door's rules depend on.
struct DoorRules {
    enum Warning: Equatable {
        case none
        /// The opener warns by itself before it moves.
        case byOpener
        case byHub(Duration)
    }

    /// 16 CFR 1211.14(f) asks for at least five seconds of warning, and allows two attempts.
    static let shortestWarning = Duration.seconds(5)
    static let mostAttempts = 2
    static let slack = Duration.seconds(5)
    /// How long an automation's closing waits after `keep_open_while` ends, since it has no countdown of its own to
    /// start afresh.
    static let timeToLeave = Duration.seconds(30)
    /// A broker notices the loss of a device within minutes, and Zigbee2MQTT that of one on mains within ten.
    static let longestUnnoticedLoss = Duration.seconds(600)
    static let longestDelay = Duration.seconds(86400)

    var sensors: Set<Door.Sensor>
    var warning: Warning
    /// The open sensor looks down from the ceiling. It sees the door before it is at rest, and says so late.
    var isOpenEndOverhead = false
    /// False for an opener that takes no order to stop.
    var takesStop = true
    /// The buzzer's order has the way from the broker still before it, and the pulse does not go that way.
    var canPulseOutrunBuzzer = false
    /// How long the opener warns by itself after an order to close. It then presses without looking again.
    var openersWarning = Duration.zero
    var travel = Duration.seconds(15)
    var pulse = Duration.milliseconds(300)
    var autoClose: Duration?
    var closeIfLeftOpen: Duration?
    var allowsBlindClosing = false
    var leftOpenAlert: Duration? = .seconds(600)

    /// The time after which a moving door has surely come to rest.
    var travelLimit: Duration { travel + Self.slack }
    /// Whether the hub may stop the door. A sensor on the ceiling misses a door that has come to rest short of it,
    /// which a pulse would start again.
    var canHalt: Bool { takesStop && !isOpenEndOverhead }
    var warningTime: Duration { if case .byHub(let time) = warning { time } else { .zero } }

    /// How long the warning runs from its confirmation. A device on Wi-Fi may get its order a quarter second late.
    var confirmedWarningTime: Duration { warningTime + (canPulseOutrunBuzzer ? .milliseconds(250) : .zero) }

    /// Why this door must not close by timer, if it must not.
    var objectionToAutomaticClosing: (problem: String, fix: String)? {
        if warning == .none {
            return ("a door must not close by itself without a warning", "Add a warning with a light and a buzzer")
        }
        guard !sensors.contains(.closedEnd), !isOpenEndOverhead, !allowsBlindClosing else { return nil }
        return (
            "with no sensor, a timer would open a door that someone has closed",
            "Add a closed_sensor, or accept that with blind_auto_close: true"
        )
    }
}
