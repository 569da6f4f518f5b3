/// Why the hub does not pulse. The raw value is the word in replies and events.
enum Obstacle: String {
    case noWarning = "no_warning"
    case noSensor = "no_sensor"
    case stuck
    case justStarted = "just_started"
    case sensorOffline = "sensor_offline"
    case sensorSilent = "sensor_silent"
    case sensorUnclear = "sensor_unclear"
    case sensorsDisagree = "sensors_disagree"
    case relayOffline = "relay_offline"
    case warningOffline = "warning_offline"
    case warningUnconfirmed = "warning_unconfirmed"
    case beamBroken = "beam_broken"
    case beamUnknown = "beam_unknown"
    case interrupted
    case stoppedPartWay = "stopped_part_way"
    case betweenEnds = "between_ends"
    case cannotStop = "cannot_stop"
    case keptOpen = "kept_open"
    case keepOpenUnknown = "keep_open_unknown"
    case unknownPosition = "unknown_position"
    case positionKnownAgain = "position_known_again"
    case hubStopping = "hub_stopping"
    case tookTooLong = "took_too_long"

    /// Whether the obstacle will not clear by waiting.
    var isLasting: Bool { [.noWarning, .noSensor, .stuck, .stoppedPartWay].contains(self) }

    var clause: String {
        switch self {
        case .noWarning: "this pulse could close it, and it has no warning in the configuration"
        case .noSensor: "nobody is watching, and it has no sensor to show that it is still open"
        case .stuck: "it failed to close twice, and must be closed by hand"
        case .justStarted: "the hub or the sensor has only just come back, and the door may still be moving"
        case .sensorOffline: "its sensor is offline"
        case .sensorSilent: "its sensor has not confirmed where it is"
        case .sensorUnclear: "its sensor's last report cannot be understood or believed"
        case .sensorsDisagree: "its sensors read closed and fully open at once"
        case .relayOffline: "its relay is offline"
        case .warningOffline: "its warning light or buzzer is offline"
        case .warningUnconfirmed: "its warning light or buzzer does not answer"
        case .beamBroken: "something is in the beam"
        case .beamUnknown: "its beam is offline or has not reported"
        case .interrupted: "its warning keeps being cut short. Check the beam and the other devices"
        case .stoppedPartWay: "it was stopped part of the way, and a press may send it up. Open it first"
        case .betweenEnds: "it may have stopped on its way down, and a press may send it up"
        case .cannotStop: "the hub cannot be sure that a press would stop it"
        case .keptOpen: "something in keep_open_while is on"
        case .keepOpenUnknown: "something in keep_open_while is unknown or offline"
        case .unknownPosition: "the hub does not know where it is, so only a person's TOGGLE moves it"
        case .positionKnownAgain: "its sensor came back, so send OPEN or CLOSE"
        case .hubStopping: "the hub is stopping or reloading, and keeps no command through that"
        case .tookTooLong: "the command has waited too long to be still wanted"
        }
    }
}
