package auth

import (
	"cmp"
	"context"
	"errors"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/hushrun/hushrun/internal/server/state"
	"github.com/hushrun/hushrun/internal/team/api"
)

// SSO signs people in through an OpenID Connect provider.
type SSO struct {
	*provider
	client oauth2.Config
}

// NewSSO returns an SSO whose provider sends people back to redirect.
func NewSSO(issuer, clientID, clientSecret, redirect string) (*SSO, error) {
	if clientID == "" {
		return nil, errors.New("an OpenID Connect issuer needs a client ID")
	}
	p, err := newProvider(issuer)
	return &SSO{p, oauth2.Config{
		ClientID: clientID, ClientSecret: clientSecret, RedirectURL: redirect, Scopes: []string{oidc.ScopeOpenID, "email", "profile"},
	}}, err
}

// Attempt is one sign-in's secrets, which the browser keeps in a cookie meanwhile.
type Attempt struct{ State, Nonce, Verifier string }

// NewAttempt starts a sign-in.
func NewAttempt() Attempt {
	return Attempt{oauth2.GenerateVerifier(), oauth2.GenerateVerifier(), oauth2.GenerateVerifier()}
}

// URL returns the provider's page for an attempt. With afresh, the provider is asked not to use a session that it has.
func (s *SSO) URL(ctx context.Context, a Attempt, afresh bool) (string, error) {
	found, err := s.discover(ctx)
	if err != nil {
		return "", err
	}
	client := s.client
	client.Endpoint = found.Endpoint()
	options := []oauth2.AuthCodeOption{oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier)}
	if afresh {
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"))
	}
	return client.AuthCodeURL(a.State, options...), nil
}

// Finish returns the person whom the provider vouches for, without an ID.
func (s *SSO) Finish(ctx context.Context, a Attempt, returnedState, code string) (state.User, error) {
	refused := api.Refuse(api.Forbidden, "single sign-on didn't complete").Advise("Start it again from this browser")
	if a.State == "" || returnedState != a.State || code == "" {
		return state.User{}, refused
	}
	found, err := s.discover(ctx)
	if err != nil {
		return state.User{}, err
	}
	ctx = withClient(ctx)
	client := s.client
	client.Endpoint = found.Endpoint()
	tokens, err := client.Exchange(ctx, code, oauth2.VerifierOption(a.Verifier))
	if err != nil {
		return state.User{}, err // most often the operator's settings, so it is logged
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := found.Verifier(&oidc.Config{ClientID: client.ClientID}).Verify(ctx, raw)
	if err != nil {
		return state.User{}, err
	}
	var said struct{ Email, Name string }
	if token.Nonce != a.Nonce || token.Subject == "" || token.Claims(&said) != nil {
		return state.User{}, refused
	}
	if said.Email == "" { // a provider may keep the profile out of its ID tokens
		if info, err := found.UserInfo(ctx, oauth2.StaticTokenSource(tokens)); err == nil && info.Subject == token.Subject {
			_ = info.Claims(&said) // without an address no account is made
		}
	}
	return state.User{Subject: token.Issuer + " " + token.Subject, Email: said.Email, Name: cmp.Or(said.Name, said.Email)}, nil
}
