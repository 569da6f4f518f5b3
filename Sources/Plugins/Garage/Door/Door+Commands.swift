import Drivers
import HubCore

// What each command asks for.
extension Door {
    mutating func obey(_ command: Command, from asker: Asker) -> Reply {
        switch command {
        case .open: return open(asker)
        case .close: return close(asker)
        case .stop: return stop(asker)
        case .toggle: return toggle(asker)
        case .hold: holdOpen(asker)
        case .release: release(asker)
        }
        return .ok
    }

    /// Whether the command would ask for an opening that is not already under way.
    func wouldOpen(_ command: Command) -> Bool {
        guard request?.aim != .open else { return false }
        if sensors.motion == .stoppedFalling { return command == .open || command == .toggle && !isWarning }
        if command == .toggle { return !isWarning && (state == .closed || state == .unknown) }
        return command == .open && state != .opening && (state != .open || sensors.isSettling)
    }

    private mutating func open(_ asker: Asker) -> Reply {
        if request?.aim == .open { return pursueRequest() }
        cancelRequest(asker)
        restartCountdown()
        return begin(.open, asker)
    }

    private mutating func close(_ asker: Asker) -> Reply {
        if isWarning, request?.aim != .open { return .ok }
        // A person's closing that waits does not get stricter rules because an automation wants the same.
        if request?.aim == .close, request?.asker.isAttended == true, !asker.isAttended { return pursueRequest() }
        cancelRequest(asker)
        if problem == .stuck { return refuse(.stuck, to: .close, asker) }
        if state == .closed, sensors.closedEnd?.reading == .silent {
            return .accepted("It is not moved: it should be closed already, though its sensor has not confirmed that.")
        }
        // Like a timer's, an unattended closing of a door that was open waits for the sensor to be back.
        let waitsForSensor = !asker.isAttended && position == .open
        return state == .unknown && !waitsForSensor ? refuse(.unknownPosition, to: .close, asker) : begin(.close, asker)
    }

    /// For a door at rest in a known position, a TOGGLE becomes OPEN or CLOSE at once, so that after a wait it cannot
    /// undo what the wall button did.
    private mutating func toggle(_ asker: Asker) -> Reply {
        if isWarning {
            cancelRequest(asker)
            restartCountdown()
            return .ok
        }
        switch state {
        case .closed: return open(asker)
        case .open: return sensors.motion == .stoppedFalling ? open(asker) : close(asker)
        case .opening, .closing: return stop(asker)
        case .unknown: return asker.isAttended ? begin(.toggle, asker) : refuse(.unknownPosition, to: .toggle, asker)
        }
    }

    /// Only a STOP that stops something sets a hold. A PIN typed twice would otherwise leave the door open all night.
    private mutating func stop(_ asker: Asker) -> Reply {
        let stopsSomething = request != nil
        let stopsClosing = request?.aim == .close && position != .closed
        cancelRequest(asker)
        if stopsClosing { setHold(.stopped, asker) }
        guard state == .opening || state == .closing else {
            restartCountdown()
            return stopsSomething ? .ok : .accepted("It is not moving, so nothing was stopped or held.")
        }
        if canHalt {
            stopper = asker
            pursueStop()
            return .ok
        }
        // If the door turns back, that is no failure to be tried again.
        cycle.isClosingByHub = false
        return .accepted("It is not stopped: \(Obstacle.cannotStop.clause).")
    }

    private mutating func holdOpen(_ asker: Asker) {
        if isWarning || request?.aim != .open { cancelRequest(asker) }
        // Whoever holds a door that the hub cannot see knows of that.
        if sensorFault?.reminders == 0 { sensorFault?.reminders = 1 }
        setHold(asker.via == "button" && position == .closed && blindness != nil ? .untilSeen : .asked, asker)
    }

    mutating func setHold(_ new: Hold, _ asker: Asker) {
        if !isHeld { effects.append(.tell(.held(asker))) }
        if hold != .asked { hold = new }
        restartCountdown()
    }

    mutating func release(_ asker: Asker) {
        guard exchange(&hold, with: nil) != nil else { return }
        effects.append(.tell(.released(asker)))
        restartCountdown()
        if cycle.remindAt != nil { restartReminder() }
    }

    private mutating func begin(_ aim: Request.Aim, _ asker: Asker) -> Reply {
        if let stopper = exchange(&stopper, with: nil) { effects.append(.tell(.notStopped(stopper))) }
        request = Request(aim, asker)
        // A closing may wait for its cause to clear. Anything that may open the door is wanted now or not at all.
        if aim != .close || isAssumed && asker.isAttended { request?.expires = now + rules.travelLimit * 2 }
        return pursueRequest()
    }

    private mutating func cancelRequest(_ asker: Asker) {
        if isWarning { effects.append(.tell(.warningCancelled(asker))) }
        dropRequest()
    }
}
