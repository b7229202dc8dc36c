"""Small documents in the formats of Spec Kit, OpenSpec and Kiro."""

SPEC_KIT = """\
# Feature Specification: Gift cards

**Feature Branch**: `004-gift-cards`
**Status**: Draft

## User Scenarios & Testing *(mandatory)*

<!--
1. **Given** a comment, **When** it is read, **Then** it is no scenario

### User Story 9 - Nor is this a story
-->

### User Story 1 - Pay with a card (Priority: P1)

**Independent Test**: Pay for one item.

**Acceptance Scenarios**:

1. **Given** a card of 50, **When** I pay 20, **Then** 30 is left
2. **Given** an empty card, **When** I pay,
   **Then** it is refused

---

### User Story 2 - See the balance (Priority: P2)

**Acceptance Scenarios**:

1. **Given** a card, **When** I ask, **Then** I see "Hello [Name]" and its balance

### Edge Cases

- What happens when a card has expired?

## Requirements *(mandatory)*

### Functional Requirements

- **FR-001**: System MUST keep a balance for each card

## Success Criteria *(mandatory)*

- **SC-001**: A tenth of orders use a card
"""

OPENSPEC = """\
# login Specification

## Purpose
Letting people in.

## Requirements
### Requirement: Password login
The system SHALL check the password.

#### Scenario: Right password
- **WHEN** the password is right
- **THEN** a session starts

#### Scenario: Wrong password
- **WHEN** the password is wrong
- **THEN** the answer is:
```markdown
### Requirement: In a fence
#### Scenario: Not one
```

### requirement: Logout
The system SHALL end sessions.

#### Scenario: Right password
- **WHEN** a person logs out
- **THEN** the session ends
"""

OPENSPEC_DELTA = """\
## ADDED Requirements
### Requirement: Second factor
The system SHALL ask for a code.

#### Scenario: Code asked
- **WHEN** the password is right
- **THEN** a code is asked for

## MODIFIED Requirements
### Requirement: Password login
#### Scenario: Right password
- **WHEN** the password and the code are right
- **THEN** a session starts

## REMOVED Requirements
### Requirement: Remember me
**Reason**: It skips the code.
#### Scenario: Remembered
- **WHEN** a person returns
- **THEN** they are let in

## RENAMED Requirements
- FROM: `### Requirement: Logout`
- TO: `### Requirement: Sign out`
"""

KIRO = """\
# Requirements Document

## Introduction

1. This list is no criterion.

## Requirements

### Requirement 1: Discounts

**User Story:** As a buyer, I want discounts, so that I pay less.

#### Acceptance Criteria

1. WHEN 10% is taken off 100, THE cart SHALL give 90
2. IF the percentage is over 100, THEN THE cart SHALL refuse it
3. THE cart SHALL show:
   - the old price
   - the new price

Notes:
- Rounding is for later.

### Requirement 2

#### Acceptance Criteria

1. WHILE a sale lasts, THE cart SHALL say so
2. WHEN a sale ends THEN the cart SHALL forget it
"""

KIRO_BUGFIX = """\
# Bugfix Requirements Document

## Bug Analysis

### Current Behavior (Defect)

1.1 WHEN a refund exceeds the total THEN the system shows a negative total

### Expected Behavior (Correct)

2.1 WHEN a refund exceeds the total THEN the system SHALL show 0
2.2 WHEN the total is 0 THEN the system SHALL
charge nothing
---

### Unchanged Behavior (Regression Prevention)

3.1 WHEN there is no refund THEN the system SHALL CONTINUE TO add the prices
"""
