"""Train a linear policy on Task-v0 with REINFORCE, then measure it like any other subject."""

import gymnasium
import numpy as np

import upsy_hw

EPISODES, LEARNING_RATE = 4000, 0.1

env = gymnasium.make("upsy_hw.gym:Task-v0", task="number")
buttons = env.unwrapped.buttons
weights = np.zeros((env.action_space.n, env.observation_space.n))
random = np.random.default_rng(0)


def features(observation):
    return 2.0 * observation - 1


def train():
    baseline = 0.0
    for episode in range(EPISODES):
        observation, _ = env.reset(seed=0 if episode == 0 else None)
        gradient, earned, over = np.zeros_like(weights), 0.0, False
        while not over:
            preferences = weights @ features(observation)
            odds = np.exp(preferences - preferences.max())
            chances = odds / odds.sum()
            action = random.choice(len(chances), p=chances)
            gradient += np.outer(np.eye(len(chances))[action] - chances, features(observation))
            observation, reward, terminated, truncated, _ = env.step(action)
            earned += reward
            over = terminated or truncated
        weights[:] += LEARNING_RATE * (earned - baseline) * gradient
        baseline += 0.01 * (earned - baseline)


def policy(observation):
    lamps = observation[-len(buttons) :]
    return int(np.argmax(weights @ features(observation))) if lamps.any() else 0


if __name__ == "__main__":
    train()
    # Another seed than in training, so the items are fresh. Try via="sim" too.
    result = upsy_hw.run("number", env.unwrapped.agent(policy), items=400, seed=1, subject="linear")
    score = result.summary()["estimates"]["score"]
    print(f"score {score['value']:.2f} [{score['low']:.2f}, {score['high']:.2f}]; ideal is 0.80")
